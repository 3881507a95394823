#include "base/random.h"
#include "score/align.h"
#include "tests/support/testing.h"

enum { LONGEST = 2600 };

/* The whole matrix, walked back with the same preferences. */
static char *align_slowly(Sequence a, Sequence b)
{
    size_t width = b.count + 1, i = a.count, j = b.count;
    uint16_t *distances = calloc((a.count + 1) * width, sizeof *distances);
    char *edits = calloc(a.count + b.count + 1, 1), *edit = edits + a.count + b.count;
    for (size_t row = 0; row <= a.count; row++) {
        for (size_t column = 0; column <= b.count; column++) {
            uint16_t *cell = distances + row * width + column;
            size_t best = row + column;
            if (row && column) {
                best = *(cell - width - 1) + (a.symbols[row - 1] != b.symbols[column - 1]);
                if (*(cell - width) < best) best = *(cell - width) + 1U;
                if (cell[-1] < best) best = cell[-1] + 1U;
            }
            *cell = (uint16_t)best;
        }
    }
    while (i || j) {
        const uint16_t *cell = distances + i * width + j;
        if (i && *cell > *(cell - width)) {
            *--edit = EDIT_DELETE;
        } else if (!i || cell[-1] < *(cell - width - 1)) {
            *--edit = EDIT_INSERT;
        } else {
            *--edit = a.symbols[i - 1] == b.symbols[j - 1] ? EDIT_MATCH : EDIT_SUBSTITUTE;
        }
        i -= *edit != EDIT_INSERT;
        j -= *edit != EDIT_DELETE;
    }
    free(distances);
    return memmove(edits, edit, strlen(edit) + 1);
}

static size_t cost_of(const char *edits)
{
    size_t cost = 0;
    for (; *edits; edits++) cost += *edits != EDIT_MATCH;
    return cost;
}

/* Checks that the edits really turn `a` into `b`, and returns them. */
static char *align_checked(Sequence a, Sequence b, size_t alphabet)
{
    Error error;
    char *edits = sequences_align(a, b, alphabet, &error);
    assert_ok(edits, error);
    size_t i = 0, j = 0;
    for (const char *edit = edits; *edit; edit++) {
        i += *edit != EDIT_INSERT;
        j += *edit != EDIT_DELETE;
        assert_true(i <= a.count && j <= b.count);
        if (*edit == EDIT_INSERT || *edit == EDIT_DELETE) continue;
        assert_int_equal(*edit == EDIT_MATCH, a.symbols[i - 1] == b.symbols[j - 1]);
    }
    assert_int_equal(i, a.count);
    assert_int_equal(j, b.count);
    return edits;
}

static void compare_with_whole_matrix(Sequence a, Sequence b, size_t alphabet)
{
    char *edits = align_checked(a, b, alphabet), *expected = align_slowly(a, b);
    assert_int_equal(cost_of(edits), cost_of(expected));
    /* Equal ends are matched first, which may break ties another way. */
    if (a.count && b.count && a.symbols[0] != b.symbols[0] &&
        a.symbols[a.count - 1] != b.symbols[b.count - 1]) {
        assert_string_equal(edits, expected);
    }
    free(edits);
    free(expected);
}

static void fill(uint32_t *symbols, size_t count, size_t alphabet, uint64_t key)
{
    for (size_t i = 0; i < count; i++) symbols[i] = (uint32_t)(random_mix(key, i) % alphabet);
}

TEST(unrelated_sequences_get_a_cheapest_alignment)
{
    static const size_t lengths[] = {0, 1, 2, 3, 7, 63, 64, 65, 127, 128, 129, 200};
    uint32_t a[200], b[200];
    for (uint64_t trial = 0; trial < 8 * COUNT_OF(lengths) * COUNT_OF(lengths); trial++) {
        size_t n = lengths[trial % COUNT_OF(lengths)], alphabet = 1 + random_mix(1, trial) % 8;
        size_t m = lengths[trial / COUNT_OF(lengths) % COUNT_OF(lengths)];
        fill(a, n, alphabet, 2 * trial);
        fill(b, m, alphabet, 2 * trial + 1);
        compare_with_whole_matrix((Sequence){a, n}, (Sequence){b, m}, alphabet);
    }
}

/* A passage is dropped near the start and another invented near the end, so the cheapest path runs
 * along the edge of the band, or outside the first one tried. */
TEST(lost_and_invented_passages_stay_within_the_band)
{
    static const size_t shifts[][2] = {{0, 0},     {5, 5},     {64, 64}, {128, 128}, {129, 129},
                                       {200, 200}, {600, 600}, {700, 0}, {150, 900}};
    static uint32_t a[LONGEST], b[2 * LONGEST];
    for (uint64_t trial = 0; trial < 2 * COUNT_OF(shifts); trial++) {
        size_t lost = shifts[trial / 2][0], invented = shifts[trial / 2][1], alphabet = 1000;
        size_t kept = LONGEST - lost;
        fill(a, LONGEST, alphabet, trial);
        memcpy(b, a + lost, kept * sizeof *b);
        fill(b + kept, invented, alphabet, trial + 100);
        for (size_t i = 0; trial % 2 && i < kept; i += 9) b[i] = a[i / 2];
        Sequence said = {a, LONGEST}, heard = {b, kept + invented};
        compare_with_whole_matrix(said, heard, alphabet);
        compare_with_whole_matrix(heard, said, alphabet);
    }
}

/* Every symbol differs from the others, so edits far apart are the only cheapest ones. */
TEST(a_very_long_sequence_gives_back_the_edits_made_to_it)
{
    enum { LENGTH = 150000 };
    static uint32_t a[LENGTH], b[2 * LENGTH];
    static char made[2 * LENGTH];
    size_t m = 0, count = 0;
    for (uint32_t i = 0; i < LENGTH; i++) {
        a[i] = i;
        char edit = "SDI="[i % 100 ? 3 : random_mix(5, i) % 3];
        made[count++] = edit;
        if (edit == EDIT_SUBSTITUTE || edit == EDIT_INSERT) b[m++] = LENGTH;
        if (edit == EDIT_INSERT) made[count++] = EDIT_MATCH;
        if (made[count - 1] == EDIT_MATCH) b[m++] = i;
    }
    char *edits = align_checked((Sequence){a, LENGTH}, (Sequence){b, m}, LENGTH + 1);
    assert_int_equal(strcmp(edits, made), 0);
    free(edits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unrelated_sequences_get_a_cheapest_alignment),
        cmocka_unit_test(lost_and_invented_passages_stay_within_the_band),
        cmocka_unit_test(a_very_long_sequence_gives_back_the_edits_made_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
