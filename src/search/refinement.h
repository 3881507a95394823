/* Decoding that fills in many tokens at once: mask-predict, and Mask-CTC's easiest first. */
#ifndef ASR_SEARCH_REFINEMENT_H
#define ASR_SEARCH_REFINEMENT_H

#include "search/search.h"

/* A text of a fixed length, some of whose tokens are the mask. */
typedef struct {
    int length;
    Candidate cells[MAX_HYPOTHESIS_LENGTH];
} Draft;

typedef struct {
    int32_t mask;
    int passes; /* at most */
    /* Whether a token that has been filled in may be masked again, as in mask-predict. */
    bool reconsiders;

    /* Replaces each masked cell of the drafts with its likeliest token. False ends the work. */
    bool (*fill)(void *user, Draft *drafts, int count);
    void *user;
} Refinement;

/* Leaves no mask, unless `fill` fails. `count` is at most MAX_HYPOTHESES. */
bool refine(const Refinement *refinement, Draft *drafts, int count);

#endif
