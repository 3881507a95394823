#include "score/resample.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"

enum { BOOTSTRAP_STREAM, PERMUTATION_STREAM };

static void add_row(uint64_t *sums, const CountTable *table, size_t row)
{
    const uint64_t *counts = table->counts + row * table->width;
    for (size_t k = 0, width = table->width; k < width; k++) sums[k] += counts[k];
}

/* `times` says how often each row was drawn; NULL means once. */
static double figure_of(const CountTable *table, const uint32_t *times)
{
    assert(table->width <= RESAMPLE_MAX_WIDTH);
    uint64_t sums[RESAMPLE_MAX_WIDTH] = {0};
    const uint64_t *counts = table->counts;
    for (size_t row = 0; row < table->rows; row++) {
        uint64_t weight = times ? times[row] : 1;
        for (size_t k = 0; k < table->width; k++) sums[k] += weight * *counts++;
    }
    return table->figure(sums);
}

static double figure_above(const CountTable *table, const CountTable *baseline,
                           const uint32_t *times)
{
    return figure_of(table, times) - (baseline ? figure_of(baseline, times) : 0);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

bool resample_estimate(const CountTable *table, const CountTable *baseline, Resampling how,
                       Estimate *estimate, Error *error)
{
    *estimate = (Estimate){figure_above(table, baseline, NULL), NAN, NAN};
    size_t rows = table->rows, count = 0;
    if (rows < RESAMPLE_MIN_ROWS) return true;
    double *figures = allocate(how.rounds, sizeof *figures, error);
    uint32_t *times = allocate(rows, sizeof *times, error);
    bool ok = figures && times;
    for (size_t round = 0; ok && round < how.rounds; round++) {
        uint64_t key = random_mix(random_mix(how.seed, BOOTSTRAP_STREAM), round);
        for (size_t i = 0; i < rows; i++) times[i] = 0;
        for (size_t i = 0; i < rows; i++) times[(size_t)(random_uniform(key, i) * (double)rows)]++;
        figures[count] = figure_above(table, baseline, times);
        count += !isnan(figures[count]);
    }
    if (count) {
        qsort(figures, count, sizeof *figures, ascending);
        estimate->low = figures[count / 40];
        estimate->high = figures[count - 1 - count / 40];
    }
    free(figures);
    free(times);
    return ok;
}

double resample_p_value(const CountTable *a, const CountTable *b, Resampling how)
{
    double observed = fabs(figure_above(a, b, NULL));
    if (!how.rounds || isnan(observed)) return NAN;
    /* The arrangement that was observed is one of those being drawn from. */
    size_t as_large = 1;
    for (size_t round = 0; round < how.rounds; round++) {
        uint64_t key = random_mix(random_mix(how.seed, PERMUTATION_STREAM), round);
        uint64_t sums[2][RESAMPLE_MAX_WIDTH] = {{0}};
        for (size_t row = 0; row < a->rows; row++) {
            size_t side = random_mix(key, row) >> 63;
            add_row(sums[side], a, row);
            add_row(sums[1 - side], b, row);
        }
        /* The margin keeps rounding from breaking a tie. */
        as_large += fabs(a->figure(sums[0]) - a->figure(sums[1])) >= observed - 1e-9;
    }
    return (double)as_large / (double)(how.rounds + 1);
}
