/* Finds which characters of a text are those of another, where either may have passages that the
 * other lacks. The fewest edits would scatter a sentence's letters through such a passage. */
#ifndef ASR_SCORE_MATCH_H
#define ASR_SCORE_MATCH_H

#include "score/align.h"

#define UNMATCHED SIZE_MAX

/* Returns, for each symbol of `given`, the place of its equal in `heard` or UNMATCHED. The places
 * ascend. Symbols have any value. Memory grows as length, and the caller frees the result. */
size_t *sequences_match(Sequence given, Sequence heard, Error *error);

#endif
