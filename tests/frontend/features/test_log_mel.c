#include <float.h>
#include <math.h>

#include "base/file.h"
#include "base/random.h"
#include "frontend/features/log_mel.h"
#include "tests/support/testing.h"

enum { SAMPLES = 4030 };

/* The same as in tests/reference/log_mel.py. */
static const float *test_signal(void)
{
    static float samples[SAMPLES];
    uint32_t state = 1;
    for (int i = 0; i < SAMPLES; i++) {
        state = state * 1664525 + 1013904223;
        double noise = state / 0x1p31 - 1, sweep = 0.5 * cos(M_PI * i * i / (2 * SAMPLES));
        samples[i] = (float)(sweep + 0.2 * noise * exp(-i / 400.0));
    }
    return samples;
}

static const MelConfig parakeet = {128, .fft_size = 512, .symmetric_window = true,
                                   .preemphasis = 0.97F};

static Buffer features_by(MelConfig config, const float *samples, size_t count)
{
    Error error;
    Buffer frames = {0};
    LogMel *mel = log_mel_create(config, &error);
    assert_ok(mel, error);
    log_mel_push(mel, samples, count, &frames);
    log_mel_finish(mel, &frames);
    log_mel_free(mel);
    assert_int_equal(frames.size, count / MEL_HOP * config.bins * sizeof(float));
    return frames;
}

static Buffer features(int bins, const float *samples, size_t count)
{
    return features_by(mel_config_usual(bins), samples, count);
}

static void compare_with_stored(int bins, const char *path)
{
    Error error;
    Buffer stored = {0}, frames = features(bins, test_signal(), SAMPLES);
    assert_ok(file_read(path, 1 << 20, &stored, &error), error);
    assert_int_equal(frames.size, stored.size);
    float *values = (float *)frames.data, *expected = (float *)stored.data, worst = 0;
    size_t count = frames.size / sizeof(float);
    log_mel_normalize(values, count, log_mel_peak(values, count), values);
    for (size_t i = 0; i < count; i++) {
        assert_true(fabsf(values[i] - expected[i]) < 1e-3F);
        worst = fmaxf(worst, fabsf(values[i] - expected[i]));
    }
    print_message("%d bins differ by at most %.1e\n", bins, worst);
    buffer_free(&stored);
    buffer_free(&frames);
}

TEST(matches_transformers)
{
    compare_with_stored(80, "tests/frontend/features/log_mel_80.f32");
    compare_with_stored(128, "tests/frontend/features/log_mel_128.f32");
}

/* Its extractor goes on to take ln(power + 2^-24), and to standardise each band. */
static double distance_from_parakeet(MelConfig config)
{
    enum { FRAMES = SAMPLES / MEL_HOP };
    Error error;
    Buffer stored = {0}, frames = features_by(config, test_signal(), SAMPLES);
    assert_ok(file_read("tests/frontend/features/log_mel_parakeet.f32", 1 << 20, &stored, &error),
              error);
    assert_int_equal(frames.size, stored.size);
    const float *values = (float *)frames.data, *expected = (float *)stored.data;
    double worst = 0;
    for (int bin = 0; bin < config.bins; bin++) {
        double logs[FRAMES], mean = 0, squares = 0;
        for (int t = 0; t < FRAMES; t++) {
            logs[t] = log(pow(10, values[t * config.bins + bin]) + 0x1p-24);
            mean += logs[t] / FRAMES;
        }
        for (int t = 0; t < FRAMES; t++) squares += (logs[t] - mean) * (logs[t] - mean);
        double deviation = sqrt(squares / (FRAMES - 1)) + 1e-5;
        for (int t = 0; t < FRAMES; t++)
            worst =
                fmax(worst, fabs((logs[t] - mean) / deviation - expected[t * config.bins + bin]));
    }
    print_message("differs by at most %.1e\n", worst);
    buffer_free(&stored);
    buffer_free(&frames);
    return worst;
}

TEST(matches_parakeets_extractor_and_each_parameter_matters)
{
    assert_true(distance_from_parakeet(parakeet) < 5e-3);
    MelConfig others[] = {parakeet, parakeet, parakeet, parakeet};
    others[0].fft_size = 400;
    others[1].symmetric_window = false;
    others[2].mirrors_start = true;
    others[3].preemphasis = 0;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_true(distance_from_parakeet(others[i]) > 0.1);
}

static void compare_chunks_with_whole(MelConfig config)
{
    Error error;
    const float *samples = test_signal();
    Buffer whole = features_by(config, samples, SAMPLES);
    LogMel *mel = log_mel_create(config, &error);
    for (uint64_t seed = 0; seed < 20; seed++) {
        Buffer frames = {0};
        for (size_t done = 0, i = 0; done < SAMPLES; i++) {
            size_t count = random_mix(seed, i) % (2 + seed * seed * 2);
            if (count > SAMPLES - done) count = SAMPLES - done;
            log_mel_push(mel, samples + done, count, &frames);
            done += count;
        }
        log_mel_finish(mel, &frames);
        assert_int_equal(frames.size, whole.size);
        assert_memory_equal(frames.data, whole.data, whole.size);
        buffer_free(&frames);
    }
    log_mel_free(mel);
    buffer_free(&whole);
}

TEST(chunks_and_reuse_change_no_bit)
{
    compare_chunks_with_whole(mel_config_usual(80));
    compare_chunks_with_whole(parakeet);
}

TEST(the_end_is_as_if_silence_followed)
{
    static const size_t counts[] = {0, 1, 159, 160, 200, 201, 319, 320, 359, 360, 361, 480};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        float padded[1000] = {0};
        memcpy(padded, test_signal(), counts[i] * sizeof(float));
        Buffer frames = features(80, padded, counts[i]), longer = features(80, padded, 1000);
        assert_memory_equal(buffer_text(&frames), longer.data, frames.size);
        buffer_free(&frames);
        buffer_free(&longer);
    }
}

TEST(any_samples_give_finite_features)
{
    static const float extremes[] = {0, 1e-40F, FLT_MAX, -INFINITY, NAN};
    static const int bin_counts[] = {1, 128, MEL_MAX_BINS};
    for (size_t k = 0; k < COUNT_OF(extremes) * COUNT_OF(bin_counts); k++) {
        float samples[800], extreme = extremes[k / COUNT_OF(bin_counts)];
        for (size_t i = 0; i < COUNT_OF(samples); i++) samples[i] = extreme;
        Buffer frames = features(bin_counts[k % COUNT_OF(bin_counts)], samples, COUNT_OF(samples));
        for (size_t i = 0; i < frames.size / sizeof(float); i++) {
            float value = ((float *)frames.data)[i];
            assert_true(fabsf(extreme) < 1 ? value == -10 : isfinite(value));
        }
        buffer_free(&frames);
    }
}

TEST(refuses_impossible_sizes)
{
    Error error;
    assert_null(log_mel_create(mel_config_usual(0), &error));
    assert_null(log_mel_create(mel_config_usual(MEL_MAX_BINS + 1), &error));
    assert_contains(error.message, "1 to 512");
    static const int fft_sizes[] = {0, 398, 511, 1026};
    for (size_t i = 0; i < COUNT_OF(fft_sizes); i++) {
        assert_null(log_mel_create((MelConfig){80, .fft_size = fft_sizes[i]}, &error));
        assert_contains(error.message, "from 400 to 1024");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_transformers),
        cmocka_unit_test(matches_parakeets_extractor_and_each_parameter_matters),
        cmocka_unit_test(chunks_and_reuse_change_no_bit),
        cmocka_unit_test(the_end_is_as_if_silence_followed),
        cmocka_unit_test(any_samples_give_finite_features),
        cmocka_unit_test(refuses_impossible_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
