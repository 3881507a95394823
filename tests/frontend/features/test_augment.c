#include <math.h>

#include "frontend/features/augment.h"
#include "frontend/features/log_mel.h"
#include "tests/support/testing.h"

TEST(speed_divides_the_length_and_multiplies_the_pitch)
{
    enum { COUNT = 9000, EDGE = 400 };
    static float samples[COUNT], out[2 * COUNT];
    double step = 2 * M_PI * 440 / ASR_SAMPLE_RATE;
    for (int i = 0; i < COUNT; i++) samples[i] = (float)sin(step * i);
    const struct {
        double factor;
        size_t length;
    } cases[] = {{0.5, 18000}, {0.9, 10000}, {0.95, 9474}, {1.1, 8182}, {1.5, 6000}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Error error;
        assert_int_equal(augment_speed_length(COUNT, cases[c].factor), cases[c].length);
        assert_ok(augment_speed(samples, COUNT, cases[c].factor, out, &error), error);
        for (size_t i = EDGE; i < cases[c].length - 20; i++) {
            double tolerance = i < cases[c].length - EDGE ? 1e-3 : 0.1;
            assert_true(fabs(out[i] - sin(step * cases[c].factor * (double)i)) < tolerance);
        }
    }
}

enum { BINS = 20, MOST_FRAMES = 1000 };

typedef struct {
    int frames, bins; /* that are zero throughout */
    bool first, last; /* whether those frames or bins are among them */
} Masked;

/* Also checks that only whole frames and bins change, and none beyond the last. */
static Masked mask(int frames, MaskPolicy policy, uint64_t key)
{
    static float values[MOST_FRAMES + 1][BINS];
    for (int frame = 0; frame <= frames; frame++) {
        for (int bin = 0; bin < BINS; bin++) values[frame][bin] = 1;
    }
    augment_mask((float *)values, frames, BINS, &policy, key);
    bool frame_kept[MOST_FRAMES] = {0}, bin_kept[BINS] = {0};
    for (int i = 0; i < frames * BINS; i++) {
        if (values[i / BINS][i % BINS] != 0) frame_kept[i / BINS] = bin_kept[i % BINS] = true;
    }
    Masked masked = {.first = !frame_kept[0] || !bin_kept[0],
                     .last = !frame_kept[frames - 1] || !bin_kept[BINS - 1]};
    for (int i = 0; i < (frames + 1) * BINS; i++) {
        int frame = i / BINS, bin = i % BINS;
        bool kept = frame == frames || (frame_kept[frame] && bin_kept[bin]);
        if (values[frame][bin] != (float)kept) fail_msg("frame %d, bin %d", frame, bin);
    }
    for (int frame = 0; frame < frames; frame++) masked.frames += !frame_kept[frame];
    for (int bin = 0; bin < BINS; bin++) masked.bins += !bin_kept[bin];
    return masked;
}

static void assert_uniform_widths(int frames, MaskPolicy policy, int widest)
{
    enum { DRAWS_EACH = 200 };
    int seen[32] = {0}, first = 0, last = 0;
    for (int key = 0; key < DRAWS_EACH * (widest + 1); key++) {
        Masked masked = mask(frames, policy, (uint64_t)key);
        assert_in_range(masked.frames + masked.bins, 0, widest);
        seen[masked.frames + masked.bins]++;
        first += masked.first;
        last += masked.last;
    }
    for (int width = 0; width <= widest; width++) assert_in_range(seen[width], 145, 255);
    assert_true(first && last);
}

TEST(a_mask_has_any_width_up_to_its_limit_and_any_place)
{
    assert_uniform_widths(10, (MaskPolicy){.frequency_masks = 1, .frequency_width = 6}, 6);
    assert_uniform_widths(50, (MaskPolicy){.time_masks_per_second = 2, .time_width = 7}, 7);
}

TEST(a_mask_is_limited_by_the_features_too)
{
    assert_uniform_widths(25, (MaskPolicy){.time_masks_per_second = 4, .time_width = 100}, 5);
    for (uint64_t key = 0; key < 100; key++)
        mask(3, (MaskPolicy){.frequency_masks = 1, .frequency_width = 10 * BINS}, key);
}

TEST(time_masks_are_in_proportion_to_the_length)
{
    for (int frames = 50; frames <= 800; frames *= 4) {
        int draws = 400000 / frames, total = 0;
        MaskPolicy policy = {.time_masks_per_second = 0.5, .time_width = 8};
        for (int key = 0; key < draws; key++) total += mask(frames, policy, (uint64_t)key).frames;
        /* 4,000 seconds get 2,000 masks, of 4 frames on average. */
        assert_in_range(total, 7400, 8500);
    }
}

TEST(centring_clamps_to_the_peak_then_removes_each_mean)
{
    float values[3][2] = {{2, -10}, {1, -3}, {0, -6}};
    log_mel_centre((float *)values, 3, 2);
    const float expected[3][2] = {{1, -1}, {0, 2}, {-1, -1}};
    assert_memory_equal(values, expected, sizeof values);
    log_mel_centre((float *)values, 0, 2);
    assert_memory_equal(values, expected, sizeof values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(speed_divides_the_length_and_multiplies_the_pitch),
        cmocka_unit_test(a_mask_has_any_width_up_to_its_limit_and_any_place),
        cmocka_unit_test(a_mask_is_limited_by_the_features_too),
        cmocka_unit_test(time_masks_are_in_proportion_to_the_length),
        cmocka_unit_test(centring_clamps_to_the_peak_then_removes_each_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
