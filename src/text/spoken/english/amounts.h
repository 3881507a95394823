/* Counts, money, measures and numbers that label something. These work as english_say does. */
#ifndef ASR_TEXT_SPOKEN_ENGLISH_AMOUNTS_H
#define ASR_TEXT_SPOKEN_ENGLISH_AMOUNTS_H

#include "text/spoken/numbers.h"

/* `at` is a digit, and something is always said. */
const char *amounts_say_number(NumberSpeller *speller, const char *text, const char *at,
                               Buffer *out);

/* If `at` is a currency's sign. */
const char *amounts_say_money(NumberSpeller *speller, const char *text, const char *at,
                              Buffer *out);

/* Whether a number begins there, or a currency's sign before one. */
bool amounts_begin(const char *at);

#endif
