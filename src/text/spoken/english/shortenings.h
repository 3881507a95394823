/* Abbreviations, initials and Roman numerals. */
#ifndef ASR_TEXT_SPOKEN_ENGLISH_SHORTENINGS_H
#define ASR_TEXT_SPOKEN_ENGLISH_SHORTENINGS_H

#include "text/spoken/english/scan.h"
#include "text/spoken/numbers.h"

/* `at` is a letter. It works as english_say does. */
const char *shortenings_say(NumberSpeller *speller, const char *text, const char *at, Buffer *out);

/* Appends the name of each letter. */
void shortenings_spell(const char *at, const char *end, Buffer *out);

/* False if a full stop after it ends a sentence, whatever comes next. */
bool shortenings_may_own_stop(ScannedWord word);

/* Whether a full stop between these two is the first one's own, and ends no sentence. */
bool shortenings_own_stop(ScannedWord word, ScannedWord next);

#endif
