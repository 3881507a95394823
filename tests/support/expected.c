#include "tests/support/expected.h"

#include <math.h>
#include <sys/param.h>

#include "store/safetensors.h"

enum { KEPT_EVERY = 7, MOST_STORED = 10000 };

ExpectedValues read_expected(const char *path, const char *name)
{
    static float values[MOST_STORED];
    Error error;
    SafetensorsFile file;
    assert_ok(safetensors_open(&file, path, &error), error);
    const StoredTensor *tensor = safetensors_find(&file, name);
    if (!tensor) fail_msg("%s is not stored", name);
    size_t count = tensor->count;
    assert_in_range(count, 1, MOST_STORED);
    assert_true(stored_tensor_read(tensor, 0, count, values));
    safetensors_close(&file);
    return (ExpectedValues){values, (int)count};
}

void assert_expected(const char *path, const char *name, const float *values, int count,
                     double absolute, double relative)
{
    ExpectedValues expected = read_expected(path, name);
    assert_int_equal(expected.count, howmany(count, KEPT_EVERY));
    float largest = 0; /* gcc 12 for Arm crashes on this loop with a double and fmax */
    for (int i = 0; i < expected.count; i++) largest = MAX(largest, fabsf(expected.values[i]));
    for (int i = 0; i < expected.count; i++) {
        float value = values[i * KEPT_EVERY];
        if (!(fabsf(value - expected.values[i]) <= absolute + relative * largest))
            fail_msg("%s[%d] is %g, not %g", name, i * KEPT_EVERY, value, expected.values[i]);
    }
}
