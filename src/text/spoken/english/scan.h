/* Looking at the text around a place. It has single, plain spaces. */
#ifndef ASR_TEXT_SPOKEN_ENGLISH_SCAN_H
#define ASR_TEXT_SPOKEN_ENGLISH_SCAN_H

#include <stdbool.h>
#include <stddef.h>

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define LETTERS CAPITALS SMALL_LETTERS

typedef struct {
    const char *at;
    size_t size; /* 0 if there is none */
} ScannedWord;

bool scan_is_one_of(char letter, const char *set);

/* Whether the character before `at` is in the set. */
bool scan_follows(const char *text, const char *at, const char *set);

/* The letters and digits at `at`, and those that end one space before it. */
ScannedWord scan_word(const char *at);
ScannedWord scan_word_before(const char *text, const char *at);

bool scan_is_capitalised(ScannedWord word);

/* In any case. Each word in the list has a space on both sides. */
bool scan_is_listed(const char *list, ScannedWord word);

/* The end of `word` if `at` begins with all of it, else NULL. */
const char *scan_past(const char *at, const char *word);

/* The same for a pattern, in which 0 stands for any digit. */
const char *scan_past_pattern(const char *at, const char *pattern);

#endif
