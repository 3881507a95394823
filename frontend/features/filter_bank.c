#include "frontend/features/filter_bank.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "asr.h"

#define LOWEST_HZ 20.0
#define PREEMPHASIS 0.97f

static double mel_of(double hz)
{
    return 1127 * log1p(hz / 700);
}

bool filter_bank_open(FilterBank *bank)
{
    /* Povey's window. */
    for (int i = 0; i < FILTER_BANK_FRAME; i++)
        bank->window[i] = (float)pow(0.5 - 0.5 * cos(2 * M_PI * i / (FILTER_BANK_FRAME - 1)), 0.85);
    double low = mel_of(LOWEST_HZ);
    double spacing = (mel_of(ASR_SAMPLE_RATE / 2.0) - low) / (FILTER_BANK_BANDS + 1);
    for (int bin = 0; bin < FILTER_BANK_FFT / 2; bin++) {
        double mel = mel_of((double)bin * ASR_SAMPLE_RATE / FILTER_BANK_FFT);
        double place = fmax(mel - low, 0) / spacing;
        bank->rising_band[bin] = (int)place;
        bank->height[bin] = (float)(place - floor(place));
    }
    return fft_open(&bank->fft, FILTER_BANK_FFT);
}

void filter_bank_close(FilterBank *bank)
{
    fft_close(&bank->fft);
}

static void run_frame(FilterBank *bank, const float *x, float *out)
{
    double sum = 0;
    for (int i = 0; i < FILTER_BANK_FRAME; i++) sum += x[i];
    float mean = (float)(sum / FILTER_BANK_FRAME);
    /* The window is 0 at the first sample. */
    for (int i = 1; i < FILTER_BANK_FRAME; i++)
        bank->fft.input[i] = (x[i] - mean - PREEMPHASIS * (x[i - 1] - mean)) * bank->window[i];
    fft_run(&bank->fft);
    float energies[1 + FILTER_BANK_BANDS + 1] = {0};
    for (int bin = 0; bin < FILTER_BANK_FFT / 2; bin++) {
        float power = fft_power(&bank->fft, bin), *pair = energies + bank->rising_band[bin];
        pair[0] += power * (1 - bank->height[bin]);
        pair[1] += power * bank->height[bin];
    }
    for (int b = 0; b < FILTER_BANK_BANDS; b++) out[b] = logf(MAX(energies[1 + b], FLT_EPSILON));
}

void filter_bank_run(FilterBank *bank, const float *samples, int frames, float *out)
{
    for (int t = 0; t < frames; t++)
        run_frame(bank, samples + t * FILTER_BANK_HOP, out + t * FILTER_BANK_BANDS);
}
