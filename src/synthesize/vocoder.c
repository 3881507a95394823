#include "synthesize/vocoder.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/random.h"
#include "frontend/features/pitch.h"

enum { ROUNDS = 24, LEAD = SPECTRUM_WINDOW / 2, FADE_SAMPLES = 80 };

#define MOMENTUM 0.9f
#define BREATH 0.02f        /* the share of a voiced frame's power that starts as noise */
#define WINDOW_OVERLAP 1.5f /* the sum of the squares of the windows over any sample */
#define HIGHEST_PEAK 0.98f

/* Pulses or noise, both of a power near 1. */
static void excite(const SpeechFrame *frames, int count, uint64_t key, float *signal, size_t length)
{
    memset(signal, 0, length * sizeof *signal);
    float phase = 0;
    for (size_t i = LEAD; i < LEAD + (size_t)count * SPECTRUM_HOP; i++) {
        int t = (int)((i - LEAD) / SPECTRUM_HOP);
        const SpeechFrame *now = &frames[t], *next = &frames[MIN(t + 1, count - 1)];
        float share = (float)((i - LEAD) % SPECTRUM_HOP) / SPECTRUM_HOP;
        float voicing = (1 - BREATH) * (now->voicing + (next->voicing - now->voicing) * share);
        float hz = expf(now->pitch + (next->pitch - now->pitch) * share);
        float step = MIN(MAX(hz, PITCH_LOWEST_HZ), PITCH_HIGHEST_HZ) / ASR_SAMPLE_RATE;
        signal[i] += sqrtf(12 * (1 - voicing)) * (float)(random_uniform(key, i) - 0.5);
        phase += step;
        if (phase < 1) continue;
        phase -= 1;
        float late = phase / step, height = sqrtf(voicing / step);
        signal[i - 1] += height * late;
        signal[i] += height * (1 - late);
    }
}

/* Adds to `out` one window of the signal, filtered so that its bands have the wanted magnitudes. */
static void impose(Vocoder *vocoder, const MelBank *bank, const float *wanted, const float *signal,
                   float *restrict out)
{
    Fft *fft = &vocoder->fft;
    float values[SPECTRUM_BINS], bands[SPECTRUM_BANDS];
    spectrum_transform(bank, fft, signal, values);
    mel_bank_average(bank, values, bands);
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        bands[band] = wanted[band] / (bands[band] + 1e-9f) / (SPECTRUM_WINDOW * WINDOW_OVERLAP);
    mel_bank_spread(bank, bands, values);
    for (int bin = 0; bin < SPECTRUM_BINS; bin++) {
        fft->output[bin][0] *= values[bin];
        fft->output[bin][1] *= values[bin];
    }
    fft->output[SPECTRUM_BINS][0] = 0;
    fft_invert(fft);
    for (int i = 0; i < SPECTRUM_WINDOW; i++) out[i] += fft->input[i] * bank->window[i];
}

static void append_within_scale(const float *signal, size_t count, Buffer *samples)
{
    float peak = HIGHEST_PEAK, *out = buffer_extend(samples, count * sizeof *out);
    for (size_t i = 0; i < count; i++) peak = MAX(peak, fabsf(signal[i]));
    for (size_t i = 0; out && i < count; i++) {
        float fade = (float)MIN(MIN(i, count - 1 - i), FADE_SAMPLES) / FADE_SAMPLES;
        out[i] = signal[i] * fade * (HIGHEST_PEAK / peak);
    }
}

bool vocoder_run(Vocoder *vocoder, const MelBank *bank, const SpeechFrame *frames, int count,
                 uint64_t key, Buffer *samples, Error *error)
{
    if (!vocoder->fft.inverse) {
        fft_close(&vocoder->fft);
        if (!fft_open_both_ways(&vocoder->fft, SPECTRUM_WINDOW)) return FAIL_MEMORY(error);
    }
    size_t length = (size_t)count * SPECTRUM_HOP + SPECTRUM_WINDOW;
    size_t cells = (size_t)count * SPECTRUM_BANDS;
    buffer_truncate(&vocoder->signals, 0);
    float *wanted = buffer_extend(&vocoder->signals, (cells + 3 * length) * sizeof *wanted);
    if (!wanted) return FAIL_MEMORY(error);
    float *guess = wanted + cells, *latest = guess + length, *next = latest + length;
    /* No band of a sound within full scale is above e^4. */
    for (size_t i = 0; i < cells; i++) {
        float band = fminf(frames[i / SPECTRUM_BANDS].bands[i % SPECTRUM_BANDS], 4);
        wanted[i] = MAX(expf(band) - SPECTRUM_FLOOR, SPECTRUM_FLOOR / 100);
    }
    excite(frames, count, key, guess, length);
    memset(latest, 0, length * sizeof *latest);
    for (int round = 0; round < ROUNDS; round++) {
        memset(next, 0, length * sizeof *next);
        for (size_t t = 0; t < (size_t)count; t++) {
            impose(vocoder, bank, wanted + t * SPECTRUM_BANDS, guess + t * SPECTRUM_HOP,
                   next + t * SPECTRUM_HOP);
        }
        /* The transform is linear, so the momentum can be applied to the samples. */
        float momentum = round ? MOMENTUM : 0;
        for (size_t i = 0; i < length; i++) {
            guess[i] = next[i] + momentum * (next[i] - latest[i]);
            latest[i] = next[i];
        }
    }
    append_within_scale(latest + LEAD, (size_t)count * SPECTRUM_HOP, samples);
    return buffer_check(samples, error);
}

void vocoder_free(Vocoder *vocoder)
{
    fft_close(&vocoder->fft);
    buffer_free(&vocoder->signals);
}
