/* How far a figure could move with another choice of utterances. The results depend only on the
 * counts and the seed. Safe to call from several threads. */
#ifndef ASR_SCORE_RESAMPLE_H
#define ASR_SCORE_RESAMPLE_H

#include "base/error.h"

/* With fewer utterances than RESAMPLE_MIN_ROWS, a bootstrap interval is far too narrow. */
enum { RESAMPLE_MAX_WIDTH = 18, RESAMPLE_MIN_ROWS = 10 };

/* A figure that is a function of counts summed over utterances, such as WER or BLEU. */
typedef struct {
    uint64_t *counts; /* [rows, width] */
    size_t rows, width;
    double (*figure)(const uint64_t *sums); /* NAN where there is none */
} CountTable;

typedef struct {
    size_t rounds;
    uint64_t seed;
} Resampling;

typedef struct {
    double value;
    double low, high; /* a 95% percentile bootstrap interval; NAN with no rounds or too few rows */
} Estimate;

/* Estimates the figure of `table`. Given a `baseline` for the same utterances, it estimates that
 * figure minus the baseline's, drawing the same utterances for both. */
bool resample_estimate(const CountTable *table, const CountTable *baseline, Resampling how,
                       Estimate *estimate, Error *error);

/* A paired, two-sided permutation test: how often the figures differ by as much as they do when
 * each utterance's two results are swapped at random. NAN with no rounds or no figure. */
double resample_p_value(const CountTable *a, const CountTable *b, Resampling how);

#endif
