#include "score/chrf.h"

#include "score/grams.h"

enum { WANTED = 0, PROPOSED = CHRF_ORDER, MATCHED = 2 * CHRF_ORDER };

#define BETA_SQUARED 4

bool chrf_count(const char *reference, const char *hypothesis, uint64_t *counts, Error *error)
{
    GramCounts grams[CHRF_ORDER];
    if (!grams_count(reference, hypothesis, UNIT_NON_SPACE, CHRF_ORDER, grams, error)) return false;
    /* A reference too short for an order does not hold it against the hypothesis. */
    for (int k = 0; k < CHRF_ORDER && grams[k].wanted; k++) {
        counts[WANTED + k] += grams[k].wanted;
        counts[PROPOSED + k] += grams[k].proposed;
        counts[MATCHED + k] += grams[k].matched;
    }
    return true;
}

double chrf_score(const uint64_t *counts)
{
    double precision = 0, recall = 0;
    int orders = 0;
    for (; orders < CHRF_ORDER && counts[PROPOSED + orders]; orders++) {
        precision += (double)counts[MATCHED + orders] / (double)counts[PROPOSED + orders];
        recall += (double)counts[MATCHED + orders] / (double)counts[WANTED + orders];
    }
    if (!counts[MATCHED]) return 0;
    return 100 * (1 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall) /
           orders;
}
