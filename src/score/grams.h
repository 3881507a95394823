/* The n-grams that two texts share. */
#ifndef ASR_SCORE_GRAMS_H
#define ASR_SCORE_GRAMS_H

#include "score/tokens.h"

enum { MAX_GRAM_ORDER = 6 };

typedef struct {
    size_t wanted, proposed; /* in the reference, and in the hypothesis */
    size_t matched;
} GramCounts;

/* Fills counts[orders], from single units up. */
bool grams_count(const char *reference, const char *hypothesis, Unit unit, size_t orders,
                 GramCounts *counts, Error *error);

#endif
