/* Opens the audio track that a job's options ask for, with the speech detector as the judge of
 * whether a track is worth hearing. */
#ifndef ASR_TRANSCRIBE_WINDOWS_TRACK_H
#define ASR_TRANSCRIBE_WINDOWS_TRACK_H

#include <stdatomic.h>

#include "frontend/audio/audio.h"

/* Each may be NULL. */
typedef struct {
    const char *track, *languages;
    const atomic_bool *interrupted;
} TrackRequest;

AudioReader *track_open(const char *path, TrackRequest track, Error *error);

#endif
