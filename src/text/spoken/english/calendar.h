/* Dates and times of day. Those that say something work as english_say does. */
#ifndef ASR_TEXT_SPOKEN_ENGLISH_CALENDAR_H
#define ASR_TEXT_SPOKEN_ENGLISH_CALENDAR_H

#include "text/spoken/english/scan.h"
#include "text/spoken/numbers.h"

/* Whether it is the short name of a month or a day. */
bool calendar_is_short_name(ScannedWord word);

/* `at` is a letter. */
const char *calendar_say_name(const char *text, const char *at, Buffer *out);

/* `at` is a digit. */
const char *calendar_say_number(NumberSpeller *speller, const char *text, const char *at,
                                Buffer *out);

#endif
