/* Addresses of web pages and of e-mail. */
#ifndef ASR_TEXT_SPOKEN_ENGLISH_ADDRESSES_H
#define ASR_TEXT_SPOKEN_ENGLISH_ADDRESSES_H

#include "text/spoken/numbers.h"

/* `at` is a letter. It works as english_say does. */
const char *addresses_say(NumberSpeller *speller, const char *at, Buffer *out);

#endif
