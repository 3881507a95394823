/* The power of each channel in a few bands, for the latest frames of 16 kHz audio. Frame t is
 * centred on sample t * BAND_HOP. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_BANDS_H
#define ASR_FRONTEND_AUDIO_CHANNELS_BANDS_H

#include <stddef.h>
#include <stdint.h>

#include "frontend/audio/fft.h"

enum { BAND_HOP = 256, BAND_WINDOW = 2 * BAND_HOP, BAND_BINS = BAND_WINDOW / 2 + 1 };

/* The speech bands cover 300 to 3,750 Hz. There is one band below them, and one above. */
enum { BANDS = 8, FIRST_SPEECH_BAND = 1, SPEECH_BANDS = 6 };

#define LEAST_BAND_POWER 1e-12F

typedef struct {
    int channels, capacity;
    int64_t count; /* of frames so far, of which the last `capacity` are kept */
    size_t filled; /* samples of the next hop */
    Fft fft;
    float hann[BAND_WINDOW];
    float (*held)[BAND_WINDOW];  /* [channel] */
    float (*spectra)[BAND_BINS]; /* [channel], the powers of the latest frame */
    float (*powers)[BANDS];      /* [frame][channel], a ring */
} BandMeter;

/* Fails only for want of memory. Call bands_close even then. */
bool bands_open(BandMeter *meter, int channels, int capacity);
void bands_close(BandMeter *meter);

/* Takes [count][channels] samples as far as the end of a hop, and returns how many. `filled` is
 * then 0 if they made a frame. */
size_t bands_push(BandMeter *meter, const float *samples, size_t count);

/* A frame's powers; none before the first frame and after the latest. */
const float *bands_at(const BandMeter *meter, int channel, int64_t frame);

/* Their means over `count` frames. */
void bands_mean(const BandMeter *meter, int channel, int64_t first, int count, float *means);

static inline float speech_band_power(const float *bands)
{
    float sum = 0;
    for (int b = 0; b < SPEECH_BANDS; b++) sum += bands[FIRST_SPEECH_BAND + b];
    return sum;
}

#endif
