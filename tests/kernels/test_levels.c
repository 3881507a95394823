/* The levels of this CPU, and the choice among them. */
#include "kernels/levels.h"
#include "tests/kernels/harness.h"

/* By Linux's account, which owes nothing to our own detection. */
static bool cpu_has(const char *level)
{
    static const char *const flags[][2] = {
        {"portable", "processor"},
        {"avx2", "avx2"},
        {"avx-vnni", "avx_vnni"},
        {"avx512", "avx512bw"},
        {"avx512-vnni", "avx512_vnni"},
        {"amx", "amx_int8"},
        {"neon", "asimddp"},
        {"i8mm", "i8mm"},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(level, flags[i][0]) == 0) {
            return run_shell("grep -qw %s /proc/cpuinfo", flags[i][1]).status == 0;
        }
    }
    fail_msg("no flag is known for %s", level);
    return false;
}

static Kernels capped_at(const char *cap)
{
    Error error;
    Kernels kernels;
    assert_int_equal(cap ? setenv("ASR_ISA", cap, 1) : unsetenv("ASR_ISA"), 0);
    assert_ok(kernels_init(&kernels, &error), error);
    return kernels;
}

TEST(every_level_that_this_cpu_has_agrees_with_portable_c)
{
    Buffer expected = {0};
    for (const KernelLevel *const *level = kernel_levels + 1; *level; level++) {
        const char *name = (*level)->name;
        /* The harness emulates AMX's own instructions. */
        bool runs = cpu_has(strcmp(name, "amx") == 0 ? "avx512-vnni" : name);
        buffer_printf(&expected, "%s %s\n", name, runs ? "agrees" : "is not supported");
    }
    expect_report("", "", buffer_text(&expected));
    buffer_free(&expected);
}

TEST(the_best_level_up_to_the_cap_is_chosen)
{
    Kernels best = {0};
    for (const KernelLevel *const *level = kernel_levels; *level; level++) {
        if (cpu_has((*level)->name)) {
            (*level)->install(&best);
            best.name = (*level)->name;
        }
        Kernels chosen = capped_at((*level)->name);
        assert_string_equal(chosen.name, best.name);
        assert_memory_equal(&chosen, &best, sizeof best);
    }
    assert_string_equal(capped_at(NULL).name, best.name);
    assert_string_equal(capped_at("").name, best.name);
}

TEST(an_unknown_cap_is_refused_with_the_choices)
{
    Error error;
    Kernels kernels;
    setenv("ASR_ISA", "sse9", 1);
    assert_false(kernels_init(&kernels, &error));
    assert_int_equal(error.status, ASR_ERROR_USAGE);
    assert_contains(error.message, "ASR_ISA: 'sse9'");
    for (const KernelLevel *const *level = kernel_levels; *level; level++) {
        assert_contains(error.message, (*level)->name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_that_this_cpu_has_agrees_with_portable_c),
        cmocka_unit_test(the_best_level_up_to_the_cap_is_chosen),
        cmocka_unit_test(an_unknown_cap_is_refused_with_the_choices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
