/* Runs one of the builds of compare_levels.c that kernels.mk makes. An argument may follow the
 * suffix. */
#ifndef ASR_TESTS_KERNELS_HARNESS_H
#define ASR_TESTS_KERNELS_HARNESS_H

#include "tests/support/testing.h"

static inline void expect_report(const char *emulator, const char *suffix, const char *expected)
{
    Run run = run_shell("%s \"${ASR_PROGRAM%%/*}/tests/kernels/compare_levels\"%s 2>&1", emulator,
                        suffix);
    assert_string_equal(run.out, expected);
    assert_int_equal(run.status, 0);
}

#endif
