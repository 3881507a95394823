#include "frontend/audio/channels/bands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* In bins of 31.25 Hz. */
static const int EDGES[BANDS + 1] = {1, 10, 16, 24, 36, 54, 80, 120, BAND_BINS};

bool bands_open(BandMeter *meter, int channels, int capacity)
{
    *meter = (BandMeter){channels, capacity, .held = calloc(channels, sizeof *meter->held),
                         .spectra = calloc(channels, sizeof *meter->spectra),
                         .powers = calloc((size_t)capacity * channels, sizeof *meter->powers)};
    for (int i = 0; i < BAND_WINDOW; i++)
        meter->hann[i] = (float)(0.5 - 0.5 * cos(2 * M_PI * i / BAND_WINDOW));
    return fft_open(&meter->fft, BAND_WINDOW) && meter->held && meter->spectra && meter->powers;
}

void bands_close(BandMeter *meter)
{
    fft_close(&meter->fft);
    free(meter->held);
    free(meter->spectra);
    free(meter->powers);
}

static void measure(BandMeter *meter, int channel)
{
    float *held = meter->held[channel], *spectrum = meter->spectra[channel];
    float *bands = meter->powers[meter->count % meter->capacity * meter->channels + channel];
    for (int i = 0; i < BAND_WINDOW; i++) meter->fft.input[i] = held[i] * meter->hann[i];
    memcpy(held, held + BAND_HOP, BAND_HOP * sizeof *held);
    fft_run(&meter->fft);
    for (int i = 0; i < BAND_BINS; i++) spectrum[i] = fft_power(&meter->fft, i);
    for (int b = 0; b < BANDS; b++) {
        float sum = LEAST_BAND_POWER;
        for (int i = EDGES[b]; i < EDGES[b + 1]; i++) sum += spectrum[i];
        bands[b] = sum;
    }
}

size_t bands_push(BandMeter *meter, const float *samples, size_t count)
{
    count = MIN(count, BAND_HOP - meter->filled);
    for (int c = 0; c < meter->channels; c++) {
        float *into = meter->held[c] + BAND_HOP + meter->filled;
        for (size_t i = 0; i < count; i++) into[i] = samples[i * meter->channels + c];
    }
    meter->filled += count;
    if (meter->filled < BAND_HOP) return count;
    for (int c = 0; c < meter->channels; c++) measure(meter, c);
    meter->filled = 0;
    meter->count++;
    return count;
}

const float *bands_at(const BandMeter *meter, int channel, int64_t frame)
{
    static const float none[BANDS];
    if (frame < 0 || frame >= meter->count) return none;
    return meter->powers[frame % meter->capacity * meter->channels + channel];
}

void bands_mean(const BandMeter *meter, int channel, int64_t first, int count, float *means)
{
    for (int b = 0; b < BANDS; b++) means[b] = LEAST_BAND_POWER;
    for (int t = 0; t < count; t++) {
        const float *bands = bands_at(meter, channel, first + t);
        for (int b = 0; b < BANDS; b++) means[b] += bands[b] / (float)count;
    }
}
