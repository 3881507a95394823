/* Every level runs on any x86-64 machine, whatever its CPU. */
#include "tests/kernels/harness.h"

TEST(every_x86_level_agrees_under_simde)
{
    expect_report("", "-simde",
                  "avx2 agrees\navx-vnni agrees\navx512 agrees\navx512-vnni agrees\n");
}

TEST(neon_agrees_on_an_arm_with_the_dot_product)
{
    expect_report("qemu-aarch64 -cpu max", "-arm", "neon agrees\n");
}

TEST(neon_is_left_out_on_an_arm_without_it)
{
    expect_report("qemu-aarch64 -cpu cortex-a53", "-arm", "neon is not supported\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_x86_level_agrees_under_simde),
        cmocka_unit_test(neon_agrees_on_an_arm_with_the_dot_product),
        cmocka_unit_test(neon_is_left_out_on_an_arm_without_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
