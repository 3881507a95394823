/* The alphabets of European languages. */
#ifndef ASR_TEXT_ALPHABET_H
#define ASR_TEXT_ALPHABET_H

#include "base/error.h"

typedef enum { ALPHABET_NONE, ALPHABET_LATIN, ALPHABET_GREEK, ALPHABET_CYRILLIC } AlphabetKind;

/* Of the first letter in UTF-8 text. */
AlphabetKind alphabet_of_text(const char *text, size_t size);

/* None unless it is a European language that has just one. */
AlphabetKind alphabet_of_language(const char *code);

#endif
