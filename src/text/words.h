/* Text as words with one space between them, which the steps of a normaliser pass along. */
#ifndef ASR_TEXT_WORDS_H
#define ASR_TEXT_WORDS_H

#include "base/buffer.h"

/* The bytes in the first character if it is a letter, a mark or a digit; otherwise 0. */
size_t word_character_size(const char *text);

/* Appends a word, after a space unless it is the first. An empty one adds nothing. */
void words_add(Buffer *words, const char *word, size_t size);

/* The word after the first, or the empty string at the end. */
const char *words_next(const char *words);

/* If `words` begins with the whole words of `phrase`, what follows them; otherwise NULL. */
const char *words_after(const char *words, const char *phrase);

#endif
