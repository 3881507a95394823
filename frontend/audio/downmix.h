/* Mixes channels into one that keeps their speech. It is the mean, except that a channel which
 * would cancel the loudest is inverted, and channels that have stayed silent do not count. */
#ifndef ASR_FRONTEND_AUDIO_DOWNMIX_H
#define ASR_FRONTEND_AUDIO_DOWNMIX_H

#include "frontend/audio/audio.h"

/* Start from {.channels = ...}. */
typedef struct {
    int channels;
    bool started;
    bool inverted[AUDIO_MAX_CHANNELS];
    double most_power[AUDIO_MAX_CHANNELS]; /* in any block so far */
    float weights[AUDIO_MAX_CHANNELS];
} Downmix;

/* Replaces [count][channels] samples with [count]. Each call decides afresh, so give it blocks of
 * about 0.1 s, cut at places that depend on the recording alone. */
void downmix_block(Downmix *mix, float *frames, size_t count);

#endif
