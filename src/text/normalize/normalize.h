/* Rewrites a transcript so that two ways of writing the same speech compare equal.
 * docs/scoring.md gives the rules. Safe to call from several threads. */
#ifndef ASR_TEXT_NORMALIZE_NORMALIZE_H
#define ASR_TEXT_NORMALIZE_NORMALIZE_H

#include "base/buffer.h"

typedef enum { NORMALIZE_NONE, NORMALIZE_BASIC, NORMALIZE_ENGLISH } Normalizer;

/* The names in the order of the enum, as an OPTION_CHOICE takes them. */
#define NORMALIZER_CHOICES "none|basic|english"

/* Putting a run of combining marks in order takes quadratic time. Unicode's own limit is 30. */
enum { NORMALIZE_MAX_MARKS = 256 };

const char *normalizer_name(Normalizer normalizer);

/* Returns words with one space between them and none at the ends, which the caller frees. Refuses
 * invalid UTF-8, and more than NORMALIZE_MAX_MARKS combining marks in a row. */
char *text_normalize(Normalizer normalizer, const char *text, Error *error);

#endif
