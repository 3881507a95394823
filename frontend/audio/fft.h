/* The Fourier transform of real samples, on FFTW. One belongs to one thread at a time. */
#ifndef ASR_FRONTEND_AUDIO_FFT_H
#define ASR_FRONTEND_AUDIO_FFT_H

#include <stdbool.h>

typedef struct {
    float *input;       /* [size], zeros at first */
    float (*output)[2]; /* [size / 2 + 1], real and imaginary */
    struct fftwf_plan_s *plan, *inverse;
} Fft;

/* Fails only for want of memory. Call fft_close even then. */
bool fft_open(Fft *fft, int size);
void fft_run(Fft *fft);
void fft_close(Fft *fft);

/* The same, and ready for fft_invert, which turns `output` back into `size` times the `input` and
 * overwrites it. */
bool fft_open_both_ways(Fft *fft, int size);
void fft_invert(Fft *fft);

static inline float fft_power(const Fft *fft, int bin)
{
    return fft->output[bin][0] * fft->output[bin][0] + fft->output[bin][1] * fft->output[bin][1];
}

#endif
