/* Analysis and the vocoder, on a vowel whose pitch is known. */
#include "tests/support/numbers.h"

#include "synthesize/render.h"

enum { SECOND = ASR_SAMPLE_RATE };

/* A second of silence, one of harmonics under a formant, half of one of noise, and silence again.
 */
static Buffer analyse_vowel(const MelBank *bank, double hz, double loudness)
{
    static float samples[7 * SECOND / 2];
    for (int i = 0; i < (int)COUNT_OF(samples); i++) {
        double value = random_value(1, i) * (i >= 2 * SECOND && i < 5 * SECOND / 2 ? 0.3 : 1e-4);
        for (int k = 1; i >= SECOND && i < 2 * SECOND && k * hz < 4000; k++)
            value +=
                sin(2 * M_PI * k * hz * i / SECOND + k * k) / (4 + pow((k * hz - 700) / 200, 2));
        samples[i] = (float)(loudness * value);
    }
    Error error;
    Buffer frames = {0};
    assert_ok(spectrum_analyse(bank, samples, COUNT_OF(samples), &frames, &error), error);
    return frames;
}

static const SpeechFrame *frame_at(const Buffer *frames, double share)
{
    size_t count = frames->size / sizeof(SpeechFrame);
    return (const SpeechFrame *)frames->data + (size_t)(share * (double)count);
}

TEST(pitch_and_voicing_are_found_and_silence_is_trimmed_at_any_loudness)
{
    MelBank bank;
    mel_bank_init(&bank);
    static const double pitches[] = {70, 113, 220, 455};
    for (size_t i = 0; i < COUNT_OF(pitches); i++) {
        Buffer loud = analyse_vowel(&bank, pitches[i], 0.5),
               quiet = analyse_vowel(&bank, pitches[i], 0.01);
        assert_near((double)loud.size / sizeof(SpeechFrame) / SPECTRUM_FRAMES_PER_SECOND, 1.8, 0.1);
        assert_near(exp((double)frame_at(&loud, 0.4)->pitch), pitches[i], pitches[i] / 200);
        assert_near(frame_at(&loud, 0.4)->voicing, 1, 0);
        assert_near(frame_at(&loud, 0.8)->voicing, 0, 0);
        assert_near(frame_at(&loud, 0.8)->pitch, log(pitches[i]), 0.1);
        assert_near(relative_error(frame_at(&quiet, 0.4)->bands, frame_at(&loud, 0.4)->bands,
                                   SPECTRUM_BANDS),
                    0, 1e-3);
        buffer_free(&loud);
        buffer_free(&quiet);
    }
}

TEST(the_vocoder_keeps_the_spectrum_and_the_pitch_at_any_speed)
{
    MelBank bank;
    mel_bank_init(&bank);
    Renderer renderer = {.frames = analyse_vowel(&bank, 190, 0.5)};
    const SpeechFrame *vowel = frame_at(&renderer.frames, 0.4);
    static const double speeds[] = {1, 0.5, 1.5};
    for (size_t i = 0; i < COUNT_OF(speeds); i++) {
        Error error;
        Buffer samples = {0}, heard = {0};
        assert_ok(render_frames(&renderer, &bank, (Delivery){.speed = speeds[i]}, &samples, &error),
                  error);
        size_t count = samples.size / sizeof(float);
        assert_near((double)count / SPECTRUM_HOP,
                    (double)renderer.frames.size / sizeof(SpeechFrame) / speeds[i], 0.5);
        assert_ok(spectrum_analyse(&bank, (float *)samples.data, count, &heard, &error), error);
        assert_near(exp((double)frame_at(&heard, 0.4)->pitch), 190, 2);
        double error_sum = 0;
        for (int band = 5; band < 55; band++)
            error_sum += fabsf(frame_at(&heard, 0.4)->bands[band] - vowel->bands[band]);
        assert_near(error_sum / 50, 0, 0.25);
        buffer_free(&samples);
        buffer_free(&heard);
    }
    renderer_free(&renderer);
}

TEST(the_harmonics_of_a_pitch_are_where_a_vowel_has_them)
{
    MelBank bank;
    mel_bank_init(&bank);
    Buffer frames = analyse_vowel(&bank, 190, 0.5);
    const float *bands = frame_at(&frames, 0.4)->bands;
    float comb[SPECTRUM_BANDS];
    spectrum_harmonics(&bank, logf(190), comb);
    int peaks = 0;
    for (int band = 5; band < 40; band++) {
        if (comb[band] <= comb[band - 1] + 0.2f || comb[band] <= comb[band + 1] + 0.2f) continue;
        assert_true(bands[band] > bands[band - 1] && bands[band] > bands[band + 1]);
        peaks++;
    }
    assert_in_range(peaks, 5, 9);
    assert_near(comb[SPECTRUM_BANDS - 2], 0, 0.1);
    buffer_free(&frames);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pitch_and_voicing_are_found_and_silence_is_trimmed_at_any_loudness),
        cmocka_unit_test(the_vocoder_keeps_the_spectrum_and_the_pitch_at_any_speed),
        cmocka_unit_test(the_harmonics_of_a_pitch_are_where_a_vowel_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
