/* Gives one channel as it is, but silent where it holds only what leaks in from the others. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_BLEED_H
#define ASR_FRONTEND_AUDIO_CHANNELS_BLEED_H

#include "frontend/audio/channels/filter.h"

/* `own` counts from 0. NULL for want of memory. */
ChannelFilter *bleed_open(int channels, int own);

/* The first channel before its own, from 0, of which that has so far been a copy; or -1. */
int bleed_original(const ChannelFilter *filter);

#endif
