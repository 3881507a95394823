/* What the tests of portable C share. */
#ifndef ASR_TESTS_KERNELS_PORTABLE_H
#define ASR_TESTS_KERNELS_PORTABLE_H

#include <math.h>

#include "base/random.h"
#include "kernels/levels.h"
#include "tests/support/testing.h"

#define assert_within(got, wanted, margin)                                                         \
    do {                                                                                           \
        double found = (got), expected = (wanted);                                                 \
        if (!(fabs(found - expected) <= (margin))) {                                               \
            fail_msg("%s is %.9g, not %.9g", #got, found, expected);                               \
        }                                                                                          \
    } while (0)

static inline Kernels portable(void)
{
    Kernels kernels;
    portable_level.install(&kernels);
    return kernels;
}

static inline void fill_uniform(float *x, int count, double low, double high)
{
    static uint64_t serial;
    for (int i = 0; i < count; i++)
        x[i] = (float)(low + (high - low) * random_uniform(7, serial++));
}

static inline void exact_softmax(const float *x, int count, double scale, double *out)
{
    double total = 0;
    for (int i = 0; i < count; i++) total += exp(scale * x[i]);
    for (int i = 0; i < count; i++) out[i] = exp(scale * x[i]) / total;
}

#endif
