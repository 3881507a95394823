/* Mixes channels into one that keeps their speech. docs/audio.md has the rules. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_DOWNMIX_H
#define ASR_FRONTEND_AUDIO_CHANNELS_DOWNMIX_H

#include "frontend/audio/channels/filter.h"
#include "frontend/audio/channels/layout.h"

enum { DOWNMIX_DELAY = 24576 }; /* it gives nothing until it has this many samples: 1.5 s */

/* NULL for want of memory. */
ChannelFilter *downmix_open(int channels, const ChannelLayout *layout);

#endif
