/* Words as the normalised characters by which two texts are matched. */
#ifndef ASR_ALIGN_SPELLING_H
#define ASR_ALIGN_SPELLING_H

#include "base/buffer.h"

typedef struct {
    size_t first, end; /* among the characters, without the space before it */
    double start_time, end_time;
} SpelledWord;

/* Start from {0}. */
typedef struct {
    uint32_t *characters;
    size_t length, length_capacity;
    SpelledWord *words;
    size_t count, capacity;
} SpelledText;

/* A word that is all punctuation has no characters. */
bool spelling_add(SpelledText *spelling, const char *word, double start, double end, Error *error);

/* The word that holds a character, or that follows a space. */
const SpelledWord *spelling_word_at(const SpelledText *spelling, size_t place);

void spelling_free(SpelledText *spelling);

#endif
