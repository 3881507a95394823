/* Kaldi's log filter bank, with its defaults and no dither, which speaker embedders take. Unlike
 * log_mel.h, it pads nothing. */
#ifndef ASR_FRONTEND_FEATURES_FILTER_BANK_H
#define ASR_FRONTEND_FEATURES_FILTER_BANK_H

#include "frontend/audio/fft.h"

enum { FILTER_BANK_BANDS = 80, FILTER_BANK_FRAME = 400, FILTER_BANK_HOP = 160 };
enum { FILTER_BANK_FFT = 512 };

/* One belongs to one thread at a time. */
typedef struct {
    Fft fft;
    float window[FILTER_BANK_FRAME];
    /* A bin lies on the rise of one triangle, at this height, and on the fall of the one before. */
    int rising_band[FILTER_BANK_FFT / 2];
    float height[FILTER_BANK_FFT / 2];
} FilterBank;

/* Fails only for want of memory. Call filter_bank_close even then. */
bool filter_bank_open(FilterBank *bank);
void filter_bank_close(FilterBank *bank);

static inline int filter_bank_frames(int samples)
{
    return samples < FILTER_BANK_FRAME ? 0 : (samples - FILTER_BANK_FRAME) / FILTER_BANK_HOP + 1;
}

/* Writes out[frames][FILTER_BANK_BANDS]. */
void filter_bank_run(FilterBank *bank, const float *samples, int frames, float *out);

#endif
