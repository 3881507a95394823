/* Values that a script in tests/reference has stored in a safetensors file. */
#ifndef ASR_TESTS_SUPPORT_EXPECTED_H
#define ASR_TESTS_SUPPORT_EXPECTED_H

#include "tests/support/testing.h"

typedef struct {
    const float *values; /* last until the next call */
    int count;
} ExpectedValues;

ExpectedValues read_expected(const char *path, const char *name);

/* Against a result of which every seventh value was stored: within `absolute`, plus `relative`
 * times the largest of those. */
void assert_expected(const char *path, const char *name, const float *values, int count,
                     double absolute, double relative);

#endif
