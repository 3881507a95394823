#include "frontend/audio/fft.h"

#include <fftw3.h>
#include <pthread.h>
#include <string.h>

/* FFTW's planner is not thread-safe. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

bool fft_open(Fft *fft, int size)
{
    pthread_mutex_lock(&planner_lock);
    *fft = (Fft){fftwf_alloc_real(size), fftwf_alloc_complex(size / 2 + 1), NULL, NULL};
    /* A measured plan could change the low bits from run to run. */
    if (fft->input && fft->output)
        fft->plan = fftwf_plan_dft_r2c_1d(size, fft->input, fft->output, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);
    if (fft->input) memset(fft->input, 0, size * sizeof *fft->input);
    return fft->plan;
}

void fft_run(Fft *fft)
{
    fftwf_execute(fft->plan);
}

bool fft_open_both_ways(Fft *fft, int size)
{
    if (!fft_open(fft, size)) return false;
    pthread_mutex_lock(&planner_lock);
    fft->inverse = fftwf_plan_dft_c2r_1d(size, fft->output, fft->input, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);
    return fft->inverse;
}

void fft_invert(Fft *fft)
{
    fftwf_execute(fft->inverse);
}

void fft_close(Fft *fft)
{
    pthread_mutex_lock(&planner_lock);
    if (fft->plan) fftwf_destroy_plan(fft->plan);
    if (fft->inverse) fftwf_destroy_plan(fft->inverse);
    fftwf_free(fft->input);
    fftwf_free(fft->output);
    pthread_mutex_unlock(&planner_lock);
    *fft = (Fft){0};
}
