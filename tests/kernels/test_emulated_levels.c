/* Every level runs on any x86-64 machine, whatever its CPU. */
#include "tests/kernels/harness.h"

TEST(every_x86_level_agrees_under_simde)
{
    expect_report("", "-simde",
                  "avx2 agrees\navx-vnni agrees\navx512 agrees\navx512-vnni agrees\namx agrees\n");
}

TEST(neon_agrees_on_an_arm_with_the_dot_product)
{
    expect_report("qemu-aarch64 -cpu cortex-a76", "-arm", "neon agrees\ni8mm is not supported\n");
}

/* The level reads the core's maker, and uses matrix products on a Neoverse V1 but not on Apple's.
 */
TEST(i8mm_agrees_with_and_without_matrix_products)
{
    expect_report("qemu-aarch64 -cpu max,midr=0x411fd401", "-arm i8mm", "i8mm agrees\n");
    expect_report("qemu-aarch64 -cpu max,midr=0x610f0000", "-arm i8mm", "i8mm agrees\n");
}

TEST(neon_is_left_out_on_an_arm_without_it)
{
    expect_report("qemu-aarch64 -cpu cortex-a53", "-arm",
                  "neon is not supported\ni8mm is not supported\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_x86_level_agrees_under_simde),
        cmocka_unit_test(neon_agrees_on_an_arm_with_the_dot_product),
        cmocka_unit_test(i8mm_agrees_with_and_without_matrix_products),
        cmocka_unit_test(neon_is_left_out_on_an_arm_without_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
