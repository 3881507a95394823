#include "base/arena.h"
#include "tests/support/testing.h"

TEST(pushes_are_aligned_and_disjoint_and_a_pop_reuses_them)
{
    Arena arena = {0};
    char *first = arena_push(&arena, 1);
    ArenaMark mark = arena.top;
    char *second = arena_push(&arena, 65), *third = arena_push(&arena, 0);
    assert_true(second >= first + 1 && third >= second + 65);
    assert_int_equal(((uintptr_t)first | (uintptr_t)second | (uintptr_t)third) % 64, 0);
    second[64] = 'x';
    arena_pop_to(&arena, mark);
    assert_ptr_equal(arena_push(&arena, 100), second);
    assert_int_equal(second[64], 'x');
    arena_free(&arena);
}

TEST(it_grows_beyond_one_block_and_keeps_them)
{
    const size_t sizes[] = {200 << 20, 100 << 20, 700 << 20, 8};
    char *pushed[COUNT_OF(sizes)];
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        pushed[i] = arena_push(&arena, sizes[i]);
        assert_non_null(pushed[i]);
        pushed[i][0] = pushed[i][sizes[i] - 1] = (char)(i + 1);
    }
    arena_pop_to(&arena, (ArenaMark){0});
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_ptr_equal(arena_push(&arena, sizes[i]), pushed[i]);
        assert_true(pushed[i][0] == (char)(i + 1) && pushed[i][sizes[i] - 1] == (char)(i + 1));
    }
    arena_free(&arena);
}

TEST(an_impossible_size_fails_and_does_no_harm)
{
    Arena arena = {0};
    char *first = arena_push(&arena, 64);
    assert_null(arena_push(&arena, SIZE_MAX));
    assert_null(arena_push(&arena, SIZE_MAX / 4));
    assert_ptr_equal(arena_push(&arena, 64), first + 64);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pushes_are_aligned_and_disjoint_and_a_pop_reuses_them),
        cmocka_unit_test(it_grows_beyond_one_block_and_keeps_them),
        cmocka_unit_test(an_impossible_size_fails_and_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
