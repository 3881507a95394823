/* The steps of the `english` normaliser. Each adds words to `out`, and reports a lack of memory
 * through `out->failed`. */
#ifndef ASR_TEXT_NORMALIZE_ENGLISH_H
#define ASR_TEXT_NORMALIZE_ENGLISH_H

#include "base/buffer.h"

/* All the steps, on text whose case is folded and whose accents are gone. It overwrites `text`. */
void english_normalize(char *text, Buffer *out);

/* The bytes in the first character if it is $, £, € or ¢; otherwise 0. */
size_t english_currency_size(const char *text);

/* Copies the words, with numbers, amounts of money and percentages in digits. */
void english_write_numbers(const char *words, Buffer *out);

/* Copies the words in American spelling. */
void english_respell(const char *words, Buffer *out);

#endif
