#include <math.h>

#include "base/random.h"
#include "score/resample.h"
#include "tests/support/testing.h"

enum { ROWS = 400 };

static double ratio(const uint64_t *sums)
{
    return sums[0] ? (double)sums[1] / (double)sums[0] : NAN;
}

/* Rows of one word, of which those from `first` to before `end` are wrong. */
static CountTable tally_of(uint64_t *counts, size_t rows, size_t first, size_t end)
{
    for (size_t i = 0; i < rows; i++) {
        counts[2 * i] = 1;
        counts[2 * i + 1] = i >= first && i < end;
    }
    return (CountTable){counts, rows, 2, ratio};
}

static Estimate estimate(const CountTable *table, const CountTable *baseline, Resampling how)
{
    Error error;
    Estimate result;
    assert_ok(resample_estimate(table, baseline, how, &result, &error), error);
    return result;
}

/* The 2.5% and 97.5% points of a binomial with n = 400 and p = 1/4 are 83 and 117. */
TEST(the_interval_is_that_of_the_binomial)
{
    uint64_t counts[2 * ROWS];
    CountTable table = tally_of(counts, ROWS, 300, 400);
    Estimate result = estimate(&table, NULL, (Resampling){.rounds = 10000});
    assert_true(result.value == 0.25);
    assert_true(fabs(result.low * ROWS - 83) < 1.5 && fabs(result.high * ROWS - 117) < 1.5);
}

TEST(the_seed_decides_the_interval)
{
    uint64_t counts[2 * ROWS];
    for (size_t i = 0; i < COUNT_OF(counts); i++) counts[i] = random_mix(1, i) % 1000;
    CountTable table = {counts, ROWS, 2, ratio};
    double low = estimate(&table, NULL, (Resampling){100, 7}).low;
    assert_true(estimate(&table, NULL, (Resampling){100, 7}).low == low);
    assert_true(estimate(&table, NULL, (Resampling){100, 8}).low != low);
}

TEST(a_difference_draws_the_same_rows_for_both)
{
    uint64_t a[2 * ROWS], b[2 * ROWS];
    CountTable first = tally_of(a, ROWS, 0, 200), second = tally_of(b, ROWS, 0, 190);
    Estimate result = estimate(&second, &first, (Resampling){.rounds = 4000});
    assert_true(fabs(result.value * ROWS + 10) < 1e-9);
    assert_true(fabs(result.low * ROWS + 17) < 1.5 && fabs(result.high * ROWS + 4) < 1.5);
}

/* Ten rows differ, eight of them one way, so the exact sign test gives 2 * (1 + 10 + 45) / 1024. */
TEST(the_p_value_is_that_of_the_sign_test)
{
    uint64_t a[2 * 30], b[2 * 30];
    CountTable first = tally_of(a, 30, 0, 20), second = tally_of(b, 30, 8, 22);
    Resampling how = {.rounds = 20000};
    assert_true(fabs(resample_p_value(&first, &second, how) - 112.0 / 1024) < 0.007);
    assert_true(resample_p_value(&first, &second, how) == resample_p_value(&second, &first, how));
    assert_true(resample_p_value(&first, &first, how) == 1);
}

TEST(too_little_data_gives_no_interval)
{
    uint64_t counts[2 * RESAMPLE_MIN_ROWS];
    Resampling how = {.rounds = 200};
    CountTable table = tally_of(counts, RESAMPLE_MIN_ROWS - 1, 0, 3);
    assert_true(isnan(estimate(&table, NULL, how).low));
    table = tally_of(counts, RESAMPLE_MIN_ROWS, 0, 3);
    assert_true(isnan(estimate(&table, NULL, (Resampling){0}).low));
    memset(counts + 2, 0, sizeof counts - 2 * sizeof *counts);
    assert_true(estimate(&table, NULL, how).low == 1); /* draws with no words are passed over */
    counts[0] = 0;
    assert_true(isnan(estimate(&table, NULL, how).high));
    assert_true(isnan(resample_p_value(&table, &table, how)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_is_that_of_the_binomial),
        cmocka_unit_test(the_seed_decides_the_interval),
        cmocka_unit_test(a_difference_draws_the_same_rows_for_both),
        cmocka_unit_test(the_p_value_is_that_of_the_sign_test),
        cmocka_unit_test(too_little_data_gives_no_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
