/* The cheapest way to turn one sequence into another, when every edit costs 1. */
#ifndef ASR_SCORE_ALIGN_H
#define ASR_SCORE_ALIGN_H

#include "base/error.h"

enum { EDIT_MATCH = '=', EDIT_SUBSTITUTE = 'S', EDIT_DELETE = 'D', EDIT_INSERT = 'I' };

typedef struct {
    const uint32_t *symbols;
    size_t count;
} Sequence;

/* Returns the edits in order, as a string that the caller frees. Symbols are below `alphabet`.
 * Time grows as length * errors / 64, and memory as length. Safe to call from several threads. */
char *sequences_align(Sequence reference, Sequence hypothesis, size_t alphabet, Error *error);

#endif
