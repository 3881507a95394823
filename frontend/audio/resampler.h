/* The one way in to soxr, whose start-up writes to a global. */
#ifndef ASR_FRONTEND_AUDIO_RESAMPLER_H
#define ASR_FRONTEND_AUDIO_RESAMPLER_H

#include <soxr.h>

/* For interleaved floats, from `rate` to 16 kHz. NULL if memory has run out. End it with
 * soxr_delete. */
soxr_t resampler_create(double rate, int channels);

#endif
