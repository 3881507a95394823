/* Opens the audio track that a job's options ask for, with the speech detector as the judge of
 * whether a track is worth hearing. */
#ifndef ASR_TRANSCRIBE_AUDITION_H
#define ASR_TRANSCRIBE_AUDITION_H

#include <stdatomic.h>

#include "frontend/audio.h"

/* Each may be NULL. */
typedef struct {
    const char *track, *languages;
    const atomic_bool *interrupted;
} Audition;

AudioReader *audition_open(const char *path, Audition audition, Error *error);

#endif
