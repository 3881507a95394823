/* Which errors are the commonest. */
#ifndef ASR_SCORE_CONFUSIONS_H
#define ASR_SCORE_CONFUSIONS_H

#include "score/errors.h"

typedef struct {
    AlignedStep step; /* its tokens point into the texts that were aligned */
    size_t count;
} Confusion;

/* Start from {0}, and free `items`. */
typedef struct {
    Confusion *items;
    size_t count, capacity;
} Confusions;

bool confusions_add(Confusions *confusions, WordAlignment alignment, Error *error);

/* Merges equal errors and puts the commonest first, with ties in the order of their text. */
void confusions_rank(Confusions *confusions);

#endif
