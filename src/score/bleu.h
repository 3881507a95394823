/* Corpus BLEU with one reference, as sacreBLEU computes it by default: 13a tokens, n-grams up to
 * 4, and exponential smoothing. Safe to call from several threads. */
#ifndef ASR_SCORE_BLEU_H
#define ASR_SCORE_BLEU_H

#include "base/error.h"

enum { BLEU_ORDER = 4 };

/* Places in an array of counts. The last two begin BLEU_ORDER counts each, from single words up. */
enum {
    BLEU_REFERENCE_LENGTH,
    BLEU_MATCHED,
    BLEU_PROPOSED = BLEU_MATCHED + BLEU_ORDER,
    BLEU_COUNTS = BLEU_PROPOSED + BLEU_ORDER,
};

/* Adds one sentence to BLEU_COUNTS counts. The texts' only white space is the plain space. */
bool bleu_count(const char *reference, const char *hypothesis, uint64_t *counts, Error *error);

/* From 0 to 100. */
double bleu_score(const uint64_t *counts);

#endif
