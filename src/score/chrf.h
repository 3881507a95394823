/* Corpus chrF with one reference, as sacreBLEU computes it by default: n-grams of up to 6
 * characters without the spaces, and recall twice as important as precision. Safe to call from
 * several threads. */
#ifndef ASR_SCORE_CHRF_H
#define ASR_SCORE_CHRF_H

#include "base/error.h"

enum { CHRF_ORDER = 6, CHRF_COUNTS = 3 * CHRF_ORDER };

/* Adds one sentence to CHRF_COUNTS counts. The texts' only white space is the plain space. */
bool chrf_count(const char *reference, const char *hypothesis, uint64_t *counts, Error *error);

/* From 0 to 100. */
double chrf_score(const uint64_t *counts);

#endif
