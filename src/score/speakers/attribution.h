/* How well words were given to their speakers: WDER, and cpWER as meeteval computes it. Safe to
 * call from several threads. */
#ifndef ASR_SCORE_SPEAKERS_ATTRIBUTION_H
#define ASR_SCORE_SPEAKERS_ATTRIBUTION_H

#include "score/errors.h"
#include "text/normalize/normalize.h"
#include "transcript/readers/cues.h"

typedef struct {
    ErrorCounts plain;    /* whoever said the words */
    size_t aligned;       /* the words that are right or substituted in those counts */
    size_t misattributed; /* of those, the ones with the wrong speaker under the best naming */
    ErrorCounts permuted; /* each speaker's words against those of the best partner */
} AttributionCounts;

/* Adds one recording to `counts`. The cues are in the order in which they were said. */
bool attribution_count(const Cues *reference, const Cues *hypothesis, Normalizer normalizer,
                       Unit unit, AttributionCounts *counts, Error *error);

/* Per cent; NAN if no words align. */
double attribution_wder(AttributionCounts counts);

#endif
