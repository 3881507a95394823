/* How English numbers, abbreviations and signs are read aloud. */
#ifndef ASR_TEXT_SPOKEN_ENGLISH_ENGLISH_H
#define ASR_TEXT_SPOKEN_ENGLISH_ENGLISH_H

#include "text/spoken/numbers.h"

/* If something at `at` is not read as it is written, appends its words and returns its end;
 * otherwise returns `at`. That lies in `text`, and not within a run of letters or of digits. */
const char *english_say(NumberSpeller *speller, const char *text, const char *at, Buffer *out);

/* For a word that english_say writes and CMUdict lacks, its entry of that sound; otherwise NULL. */
const char *english_homophone(const char *word);

/* Whether the commonest English words make up as much of the text as they do of English. It is in
 * the form that spoken_form gives. */
bool english_is_likely(const char *text);

#endif
