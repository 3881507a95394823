/* Text as it is read aloud. */
#ifndef ASR_TEXT_SPOKEN_SPOKEN_FORM_H
#define ASR_TEXT_SPOKEN_SPOKEN_FORM_H

#include "text/spoken/numbers.h"

/* Gives valid UTF-8 with its numbers in words, and in English its abbreviations and signs too. The
 * result is folded, has single spaces, and ends in punctuation unless it is empty. A hyphen in a
 * word becomes a space, and an apostrophe stays one only within a word. The caller frees it. */
char *spoken_form(NumberSpeller *speller, const char *text, Error *error);

/* In lower case and Unicode's NFKC, without invisible characters. The caller frees it. */
char *spoken_fold(const char *text, size_t size, Error *error);

/* A spoken form is words, and pauses of one character each: a space or a punctuation mark. */
bool spoken_is_pause(int32_t code);

/* The bytes in the word that `text` begins with; 0 at a pause or at the end. */
size_t spoken_word_size(const char *text);

#endif
