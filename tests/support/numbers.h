/* Seeded values, and comparisons that a NaN fails. */
#ifndef ASR_TESTS_SUPPORT_NUMBERS_H
#define ASR_TESTS_SUPPORT_NUMBERS_H

#include <math.h>

#include "base/random.h"
#include "tests/support/testing.h"

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double got = (actual), wanted = (expected);                                                \
        if (!(fabs(got - wanted) <= (tolerance)))                                                  \
            fail_msg("%s is %.9g, not %.9g", #actual, got, wanted);                                \
    } while (0)

/* Uniform in [-1, 1). */
static inline float random_value(uint64_t key, uint64_t index)
{
    return (float)(2 * random_uniform(key, index) - 1);
}

static inline int random_below(uint64_t key, uint64_t index, int limit)
{
    return (int)(random_mix(key, index) % (uint64_t)limit);
}

/* The caller frees them. */
static inline float *random_values(uint64_t key, size_t count)
{
    float *values = malloc(count * sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++) values[i] = random_value(key, i);
    return values;
}

/* The length of the difference over that of `expected`. */
static inline double relative_error(const float *actual, const float *expected, size_t count)
{
    double errors = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        errors += pow((double)actual[i] - expected[i], 2);
        squares += pow(expected[i], 2);
    }
    return sqrt(errors / squares);
}

#endif
