#include "frontend/features/pauses.h"
#include "tests/support/numbers.h"

enum { BINS = 4, LONGEST = 3000, MOST_FRAMES = 5000 };

static float values[MOST_FRAMES * BINS];

static void fill(int first, int end, float level)
{
    for (int i = first * BINS; i < end * BINS; i++) values[i] = level + random_value(1, i) / 2;
}

static void speak(void)
{
    fill(0, MOST_FRAMES, 0);
}

static void pause_at(int first, int end)
{
    fill(first, end, -5);
}

static int cut(int frames)
{
    return pause_find((MelFrames){values, frames, BINS, NULL}, LONGEST);
}

TEST(what_fits_is_not_cut)
{
    speak();
    pause_at(2000, 2100);
    assert_int_equal(cut(LONGEST), LONGEST);
    assert_int_equal(cut(7), 7);
}

TEST(a_cut_falls_inside_a_short_or_a_long_pause)
{
    for (int first = 1500; first < 2950; first += 97) {
        int end = first + (first % 2 ? 8 : 70);
        speak();
        pause_at(first, end);
        assert_in_range(cut(pause_lookahead(LONGEST)), first + 1, end - 1);
        assert_int_equal(cut(MOST_FRAMES), cut(pause_lookahead(LONGEST)));
    }
}

TEST(a_long_pause_beats_a_gap_and_a_late_pause_an_early_one)
{
    speak();
    pause_at(1700, 1760);
    pause_at(2900, 2908);
    assert_in_range(cut(MOST_FRAMES), 1700, 1760);
    pause_at(2600, 2660);
    assert_in_range(cut(MOST_FRAMES), 2600, 2660);
}

TEST(neither_window_is_left_short)
{
    speak();
    pause_at(300, 400);
    assert_in_range(cut(MOST_FRAMES), LONGEST / 2, LONGEST);
    pause_at(2900, 2990);
    assert_in_range(cut(LONGEST + 1), LONGEST / 2, LONGEST + 1 - 500);
}

TEST(silence_is_too_quiet_or_too_short)
{
    fill(0, MOST_FRAMES, -8);
    assert_true(frames_are_silent((MelFrames){values, LONGEST, BINS, NULL}));
    values[LONGEST * BINS - 1] = -6;
    assert_false(frames_are_silent((MelFrames){values, LONGEST, BINS, NULL}));
    speak();
    assert_true(frames_are_silent((MelFrames){values, 9, BINS, NULL}));
    assert_false(frames_are_silent((MelFrames){values, 10, BINS, NULL}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_fits_is_not_cut),
        cmocka_unit_test(a_cut_falls_inside_a_short_or_a_long_pause),
        cmocka_unit_test(a_long_pause_beats_a_gap_and_a_late_pause_an_early_one),
        cmocka_unit_test(neither_window_is_left_short),
        cmocka_unit_test(silence_is_too_quiet_or_too_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
