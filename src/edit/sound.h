/* A recording as the editor's page needs it: its loudness, or samples that any browser can play. */
#ifndef ASR_EDIT_SOUND_H
#define ASR_EDIT_SOUND_H

#include "base/buffer.h"

typedef struct {
    const char *path;
    int track, channel; /* from 1; 0 is the default track, and the mix */
    double start, end;
    /* A byte for each 20 ms: 255 times the square root of its peak. Otherwise mono samples of 16
     * bits at ASR_SAMPLE_RATE, low byte first. */
    bool as_levels;
} SoundWish;

typedef struct SoundStream SoundStream;

SoundStream *sound_open(SoundWish wish, Error *error);

/* Appends the next few seconds. False at the end, or where the recording breaks off. */
bool sound_read(SoundStream *sound, Buffer *out);

/* Accepts NULL. */
void sound_close(SoundStream *sound);

#endif
