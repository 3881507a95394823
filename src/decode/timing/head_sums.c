#include "decode/timing/head_sums.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MEDIAN_RADIUS = 3 };

bool head_sums_start(HeadSums *sums, Context *context, int rows, int columns, int length)
{
    size_t cells = (size_t)rows * columns,
           size = (2 * cells + 3 * columns + 2 * MEDIAN_RADIUS) * sizeof(float);
    float *memory = context_push(context, size);
    if (!memory) return false;
    memset(memory, 0, size);
    *sums =
        (HeadSums){rows, columns, length, 0, memory, memory + cells, .scratch = memory + 2 * cells};
    return kernels_init(&sums->kernels, &context->error);
}

/* Adds the median of each seven neighbours in `padded`. The smallest four are kept in order without
 * branches, so that the loop vectorises. */
static void add_medians(const float *restrict padded, int count, float *restrict out)
{
    for (int t = 0; t < count; t++) {
        float least[MEDIAN_RADIUS + 1] = {FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX};
        for (int i = 0; i <= 2 * MEDIAN_RADIUS; i++) {
            float value = padded[t + i];
            for (int j = 0; j <= MEDIAN_RADIUS; j++) {
                float smaller = MIN(least[j], value);
                value = MAX(least[j], value);
                least[j] = smaller;
            }
        }
        out[t] += least[MEDIAN_RADIUS];
    }
}

/* Adds a row's weights, and leaves in its place those over the real audio alone. */
static void add_weights(const HeadSums *sums, float *row, float *weights)
{
    const Kernels *kernels = &sums->kernels;
    int columns = sums->columns;
    float peak = kernels->maximum(row, sums->length), real_peak = kernels->maximum(row, columns);
    float whole = kernels->exponentiate(row, sums->length, peak, 1, NULL);
    float real = kernels->exponentiate(row, columns, real_peak, 1, row);
    float share = expf(real_peak - peak) / whole, inverse = 1 / real;
    for (int t = 0; t < columns; t++) {
        weights[t] += row[t] * share;
        row[t] *= inverse;
    }
}

void head_sums_add(void *user, float *scores)
{
    HeadSums *sums = user;
    int columns = sums->columns;
    float *means = memset(sums->scratch, 0, 2 * sizeof(float) * columns), *scales = means + columns;
    float *padded = scales + columns + MEDIAN_RADIUS, each = 1 / (float)sums->rows;
    for (int r = 0; r < sums->rows; r++) {
        float *row = scores + r * sums->length;
        add_weights(sums, row, sums->weights + r * columns);
        for (int t = 0; t < columns; t++) means[t] += row[t] * each;
    }
    for (int r = 0; r < sums->rows; r++) {
        float *row = scores + r * sums->length;
        for (int t = 0; t < columns; t++) {
            /* The offset keeps the squares of negligible weights from being subnormal, and slow. */
            float deviation = fabsf(row[t] - means[t]) + 1e-15f;
            scales[t] += deviation * deviation * each;
        }
    }
    for (int t = 0; t < columns; t++) scales[t] = 1 / sqrtf(scales[t]);
    for (int r = 0; r < sums->rows; r++) {
        const float *row = scores + r * sums->length;
        for (int t = 0; t < columns; t++) padded[t] = (row[t] - means[t]) * scales[t];
        for (int i = 1; i <= MEDIAN_RADIUS; i++) {
            padded[-i] = padded[MIN(i, columns - 1)];
            padded[columns - 1 + i] = padded[MAX(columns - 1 - i, 0)];
        }
        add_medians(padded - MEDIAN_RADIUS, columns, sums->gains + r * columns);
    }
    sums->count++;
}
