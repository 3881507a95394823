/* Finds which characters of a text are those of another, where either may have passages that the
 * other lacks. The fewest edits would scatter a sentence's letters through such a passage. */
#ifndef ASR_ALIGN_MATCH_H
#define ASR_ALIGN_MATCH_H

#include "score/align.h"

#define UNMATCHED SIZE_MAX

/* A place in a text, from where a passage is least likely to begin or end to where it is most. */
typedef enum { SEAM_NONE, SEAM_WRAP, SEAM_SENTENCE, SEAM_LINE, SEAM_EDGE } Seam;

/* Returns, for each symbol of `given`, the place of its equal in `heard` or UNMATCHED. The places
 * ascend. Symbols are code points. `seams` has a Seam for the place before each given symbol, and
 * one for the end. Memory grows as length, and the caller frees the result. */
size_t *sequences_match(Sequence given, const uint8_t *seams, Sequence heard, Error *error);

#endif
