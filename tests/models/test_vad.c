/* The built-in speech detector on a LibriVox sentence, which it was not trained on. */
#include <math.h>

#include "base/random.h"
#include "device/choice.h"
#include "frontend/audio/audio.h"
#include "frontend/features/log_mel.h"
#include "models/vad/vad.h"
#include "tests/support/testing.h"

#define SENTENCE                                                                                   \
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav"

/* The sentence is spoken without a pause from 0.5 s to 6 s. */
enum { SAMPLES = 6 * ASR_SAMPLE_RATE, FRAMES = SAMPLES / MEL_HOP, FIRST_SPOKEN = 50 };

static float samples[SAMPLES];

static void read_audio(const char *path)
{
    Error error;
    AudioReader *reader = audio_open(path, &error);
    assert_ok(reader, error);
    size_t count = 0;
    assert_ok(audio_read(reader, samples, SAMPLES, &count, &error), error);
    assert_int_equal(count, SAMPLES);
    audio_close(reader);
}

/* The percentage of the frames that the detector takes for speech. */
static int percent_spoken(void)
{
    Error error;
    Transformer vad = {0};
    Context context = {.device = device_open((DeviceChoice){.threads = 1}, &error)};
    LogMel *features = log_mel_create(mel_config_usual(VAD_BINS), &error);
    assert_ok(context.device && features && vad_open(&vad, &error), error);
    Buffer mel = {0};
    log_mel_push(features, samples, SAMPLES, &mel);
    log_mel_finish(features, &mel);
    const float *probabilities = vad_probabilities(&context, &vad, (float *)mel.data, FRAMES);
    assert_non_null(probabilities);
    int spoken = 0;
    for (int t = FIRST_SPOKEN; t < FRAMES; t++) spoken += probabilities[t] > 0.5f;
    buffer_free(&mel);
    log_mel_free(features);
    transformer_free(&vad);
    context_free(&context);
    device_free(context.device);
    return 100 * spoken / (FRAMES - FIRST_SPOKEN);
}

/* Scales the samples, and adds noise below 80 Hz at about a third of full scale. */
static void add_rumble(float gain)
{
    float poles[4] = {0};
    for (int i = 0; i < SAMPLES; i++) {
        float noise = (float)(6 * random_uniform(1, i) - 3);
        for (size_t p = 0; p < COUNT_OF(poles); p++)
            noise = poles[p] += 0.015f * (noise - poles[p]);
        samples[i] = gain * samples[i] + noise;
    }
}

TEST(levels_are_those_of_the_speech_band)
{
    float mel[2][VAD_BINS], peaks[2], plain[2][VAD_BINS], rumbling[2][VAD_BINS];
    for (int i = 0; i < 2 * VAD_BINS; i++) mel[i / VAD_BINS][i % VAD_BINS] = (float)(-3 - i % 4);
    vad_features(mel[0], 2, peaks, plain[0]);
    mel[0][0] = mel[0][1] = 2;
    vad_features(mel[0], 2, peaks, rumbling[0]);
    assert_memory_equal(plain[1], rumbling[1], sizeof plain[1]);
}

TEST(speech_is_found_at_any_level_and_under_far_louder_rumble)
{
    read_audio(SENTENCE);
    assert_in_range(percent_spoken(), 90, 100);
    for (int i = 0; i < SAMPLES; i++) samples[i] /= 50;
    assert_in_range(percent_spoken(), 90, 100);
    add_rumble(1);
    assert_in_range(percent_spoken(), 90, 100);
    add_rumble(0);
    assert_int_equal(percent_spoken(), 0);
}

TEST(speech_is_found_on_a_telephone_and_far_away_in_a_hall)
{
    read_audio(SENTENCE);
    /* Echoes from 10 ms to 0.8 s, which fall by 60 dB in a second and outweigh the voice. */
    static float dry[SAMPLES];
    memcpy(dry, samples, sizeof dry);
    for (int delay = 160; delay < 12800; delay += 20 + (int)(random_mix(2, delay) % 40)) {
        float gain = (random_mix(3, delay) % 2 ? 0.3f : -0.3f) *
                     exp10f((float)(-3.0 * delay / ASR_SAMPLE_RATE));
        for (int i = delay; i < SAMPLES; i++) samples[i] += gain * dry[i - delay];
    }
    assert_in_range(percent_spoken(), 85, 100);

    if (run_shell("command -v ffmpeg").status) SKIP("ffmpeg is not installed");
    assert_int_equal(
        run_shell("ffmpeg -i " SENTENCE " -af highpass=300 -ar 8000 -c:a pcm_mulaw call.wav")
            .status,
        0);
    read_audio(scratch_path("call.wav"));
    assert_in_range(percent_spoken(), 90, 100);
}

TEST(a_tune_without_words_is_not_speech)
{
    static const int semitones[] = {0, 4, 7, 5, 2, 4, 0, -5};
    double phase = 0;
    for (int i = 0; i < SAMPLES; i++) {
        int note = semitones[i / (SAMPLES / COUNT_OF(semitones))];
        double vibrato = 0.3 * sin(2 * M_PI * 5.5 * i / ASR_SAMPLE_RATE), sum = 0;
        phase += 2 * M_PI * 262 * exp2((note + vibrato) / 12) / ASR_SAMPLE_RATE;
        for (int harmonic = 1; harmonic <= 12; harmonic++) sum += sin(harmonic * phase) / harmonic;
        samples[i] = (float)(0.1 * sum);
    }
    assert_in_range(percent_spoken(), 0, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_are_those_of_the_speech_band),
        cmocka_unit_test(speech_is_found_at_any_level_and_under_far_louder_rumble),
        cmocka_unit_test(speech_is_found_on_a_telephone_and_far_away_in_a_hall),
        cmocka_unit_test(a_tune_without_words_is_not_speech),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
