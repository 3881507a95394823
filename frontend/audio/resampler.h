/* The one way in to soxr, whose start-up writes to a global. */
#ifndef ASR_FRONTEND_AUDIO_RESAMPLER_H
#define ASR_FRONTEND_AUDIO_RESAMPLER_H

#include <soxr.h>

#include "base/buffer.h"

/* For interleaved floats, from `rate` to 16 kHz. NULL if memory has run out. End it with
 * soxr_delete. */
soxr_t resampler_create(double rate, int channels);

/* The same for one channel, with its output. */
typedef struct asr_resampler {
    soxr_t state; /* NULL at 16 kHz */
    Buffer out;   /* the floats that the last run made */
} MonoResampler;

MonoResampler *mono_resampler_create(int rate, Error *error);

/* NULL samples flush it. */
bool mono_resampler_run(MonoResampler *resampler, const float *samples, size_t count, Error *error);

/* Accepts NULL. */
void mono_resampler_free(MonoResampler *resampler);

#endif
