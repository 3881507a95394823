#include "frontend/features/spectrum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "frontend/features/pitch.h"
#include "frontend/features/speech_range.h"

#define BIN_HZ ((float)ASR_SAMPLE_RATE / SPECTRUM_WINDOW)
#define WINDOW_NORM 19.595918f /* the root of the sum of the window's squares */
#define SPEECH_RMS 0.06        /* 24 dB below full scale */
#define ACTIVE_SHARE 1e-3      /* of the loudest block's energy, for a block to count as speech */
#define SILENT_RMS 1e-4
#define BETWEEN_HARMONICS 0.1f /* the magnitude there, as a share of the mean */

enum { EXTRA_MARGIN = 4 }; /* frames, for the faint consonants that speech_range passes over */

static double mel_of(double hz)
{
    return log1p(hz / 700);
}

void mel_bank_init(MelBank *bank)
{
    *bank = (MelBank){0};
    for (int i = 0; i < SPECTRUM_WINDOW; i++)
        bank->window[i] = (float)(0.5 - 0.5 * cos(2 * M_PI * i / SPECTRUM_WINDOW));
    double spacing = mel_of(ASR_SAMPLE_RATE / 2.0) / (SPECTRUM_BANDS + 1);
    float areas[SPECTRUM_BANDS + 2] = {0};
    for (int bin = 0; bin < SPECTRUM_BINS; bin++) {
        double place = mel_of(bin * (double)BIN_HZ) / spacing;
        int rising = (int)place;
        bank->first_bin[rising + 1] = bin + 1;
        bank->height[bin] = (float)(place - rising);
        areas[rising] += 1 - bank->height[bin];
        areas[rising + 1] += bank->height[bin];
    }
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        bank->inverse_area[band] = 1 / areas[band + 1];
}

void mel_bank_average(const MelBank *bank, const float *values, float *bands)
{
    float before = 0;
    for (int rise = 0; rise <= SPECTRUM_BANDS; rise++) {
        float whole = 0, rising = 0;
        for (int bin = bank->first_bin[rise]; bin < bank->first_bin[rise + 1]; bin++) {
            whole += values[bin];
            rising += values[bin] * bank->height[bin];
        }
        if (rise)
            bands[rise - 1] = (before + fmaxf(whole - rising, 0)) * bank->inverse_area[rise - 1];
        before = rising;
    }
}

void mel_bank_spread(const MelBank *bank, const float *bands, float *values)
{
    for (int rise = 0; rise <= SPECTRUM_BANDS; rise++) {
        float low = rise ? bands[rise - 1] : 0, high = rise < SPECTRUM_BANDS ? bands[rise] : 0;
        for (int bin = bank->first_bin[rise]; bin < bank->first_bin[rise + 1]; bin++)
            values[bin] = low + (high - low) * bank->height[bin];
    }
}

void spectrum_transform(const MelBank *bank, Fft *fft, const float *samples, float *magnitudes)
{
    for (int i = 0; i < SPECTRUM_WINDOW; i++) fft->input[i] = samples[i] * bank->window[i];
    fft_run(fft);
    for (int bin = 0; bin < SPECTRUM_BINS; bin++)
        magnitudes[bin] = sqrtf(fft_power(fft, bin)) * (1 / WINDOW_NORM);
}

/* The window's main lobe is close to (1 - (d / 2)^2)^2 at d bins, whose area is 32 / 15. */
void spectrum_harmonics(const MelBank *bank, float pitch, float *bands)
{
    float spacing = fminf(fmaxf(expf(pitch), PITCH_LOWEST_HZ), PITCH_HIGHEST_HZ) / BIN_HZ;
    float lobes[SPECTRUM_BINS + 4] = {0};
    for (int harmonic = 1; (float)harmonic * spacing < SPECTRUM_BINS; harmonic++) {
        float centre = (float)harmonic * spacing;
        for (int bin = (int)centre - 1; bin <= (int)centre + 2; bin++) {
            float half = ((float)bin - centre) / 2;
            lobes[bin] += (1 - half * half) * (1 - half * half);
        }
    }
    mel_bank_average(bank, lobes, bands);
    float scale = (1 - BETWEEN_HARMONICS) * spacing * 15 / 32;
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        bands[band] = logf(bands[band] * scale + BETWEEN_HARMONICS);
}

static double block_energy(const float *samples, size_t block)
{
    double sum = 0;
    for (size_t i = block * SPECTRUM_HOP; i < (block + 1) * SPECTRUM_HOP; i++)
        sum += (double)samples[i] * samples[i];
    return sum / SPECTRUM_HOP;
}

static double active_rms(const float *samples, size_t blocks)
{
    double loudest = 0, sum = 0, count = 0;
    for (size_t i = 0; i < blocks; i++) loudest = fmax(loudest, block_energy(samples, i));
    for (size_t i = 0; i < blocks; i++) {
        double energy = block_energy(samples, i);
        if (energy < ACTIVE_SHARE * loudest) continue;
        sum += energy;
        count++;
    }
    return count > 0 ? sqrt(sum / count) : 0;
}

static bool measure(const MelBank *bank, const float *padded, int count, SpeechFrame *frames,
                    Error *error)
{
    Fft fft;
    bool ok = fft_open_both_ways(&fft, SPECTRUM_WINDOW) || FAIL_MEMORY(error);
    PitchCandidates *candidates = ok ? allocate(count, sizeof *candidates, error) : NULL;
    for (int t = 0; candidates && t < count; t++) {
        float magnitudes[SPECTRUM_BINS], *bands = frames[t].bands;
        spectrum_transform(bank, &fft, padded + (size_t)t * SPECTRUM_HOP, magnitudes);
        mel_bank_average(bank, magnitudes, bands);
        for (int band = 0; band < SPECTRUM_BANDS; band++)
            bands[band] = logf(bands[band] + SPECTRUM_FLOOR);
        pitch_find_candidates(&fft, magnitudes, &candidates[t]);
    }
    ok = candidates;
    if (ok) pitch_track(candidates, count, frames);
    free(candidates);
    fft_close(&fft);
    return ok;
}

/* The mean of the logarithms favours a hiss, and that of the magnitudes a hum. */
static FrameRange find_speech(const SpeechFrame *frames, int count, bool by_magnitude,
                              float *levels)
{
    for (int t = 0; t < count; t++) {
        float mean = 0;
        for (const float *band = frames[t].bands; band < frames[t].bands + SPECTRUM_BANDS; band++)
            mean += (by_magnitude ? expf(*band) : *band) / SPECTRUM_BANDS;
        levels[t] = (by_magnitude ? logf(mean) : mean) * (float)(2 / M_LN10); /* log10 of power */
    }
    return speech_range(levels, count, 1, levels + count);
}

bool spectrum_analyse(const MelBank *bank, const float *samples, size_t count, Buffer *frames,
                      Error *error)
{
    int length = (int)(count / SPECTRUM_HOP);
    double rms = active_rms(samples, length);
    if (!(rms > SILENT_RMS)) return FAIL(error, ASR_ERROR_FORMAT, "the recording is silent");
    float *padded = allocate(count + SPECTRUM_WINDOW, sizeof *padded, error);
    float *levels = allocate(length, 2 * sizeof *levels, error);
    SpeechFrame *all = allocate(length, sizeof *all, error);
    for (size_t i = 0; padded && i < count; i++)
        padded[SPECTRUM_WINDOW / 2 + i] = (float)(samples[i] * (SPEECH_RMS / rms));
    bool ok = padded && levels && all && measure(bank, padded, length, all, error);
    if (ok) {
        FrameRange broad = find_speech(all, length, false, levels);
        FrameRange narrow = find_speech(all, length, true, levels);
        int begin = MAX(MIN(broad.begin, narrow.begin) - EXTRA_MARGIN, 0);
        int end = MIN(MAX(broad.end, narrow.end) + EXTRA_MARGIN, length);
        buffer_append(frames, all + begin, (end - begin) * sizeof *all);
    }
    free(all);
    free(levels);
    free(padded);
    return ok && buffer_check(frames, error);
}
