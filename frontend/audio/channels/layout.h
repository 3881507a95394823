/* Which loudspeaker each channel is meant for, as far as a mix cares. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_LAYOUT_H
#define ASR_FRONTEND_AUDIO_CHANNELS_LAYOUT_H

#include <stdint.h>

#include "frontend/audio/audio.h"

/* A channel with no label counts as a front one. */
typedef enum { ROLE_FRONT, ROLE_CENTRE, ROLE_LFE, ROLE_SURROUND } ChannelRole;

typedef struct {
    uint8_t roles[AUDIO_MAX_CHANNELS];
} ChannelLayout;

/* By WAV's channel mask. One that names too few loudspeakers says nothing. */
ChannelLayout layout_of_mask(uint32_t mask, int channels);

/* The orders that these formats lay down for up to 8 channels. Opus has Vorbis's. */
ChannelLayout layout_of_flac(int channels);
ChannelLayout layout_of_vorbis(int channels);

#endif
