/* Words as the normalised characters by which two texts are matched. */
#ifndef ASR_ALIGN_SPELLING_H
#define ASR_ALIGN_SPELLING_H

#include "base/buffer.h"

typedef struct {
    size_t first, end; /* among the characters, without the space before it */
    double start_time, end_time;
    size_t letters;  /* how long it takes to say, in letters of English */
    size_t text_end; /* in `text` */
} SpelledWord;

/* Start from {0}. */
typedef struct {
    uint32_t *characters;
    size_t length, length_capacity;
    SpelledWord *words;
    size_t count, capacity;
    Buffer text; /* the words as they were given */
} SpelledText;

/* A word that is all punctuation has no characters. */
bool spelling_add(SpelledText *spelling, const char *word, double start, double end, Error *error);

/* The word that holds a character, or that follows a space. */
const SpelledWord *spelling_word_at(const SpelledText *spelling, size_t place);

/* Of the words from `first` to before `end`. */
size_t spelling_letters(const SpelledText *spelling, size_t first, size_t end);

/* Whether a character stands for a syllable, as in Chinese, Japanese and Korean. */
bool is_syllable(int32_t code);

void spelling_free(SpelledText *spelling);

#endif
