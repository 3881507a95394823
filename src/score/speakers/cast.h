/* The speakers of some cues, numbered in the order in which they first speak. */
#ifndef ASR_SCORE_SPEAKERS_CAST_H
#define ASR_SCORE_SPEAKERS_CAST_H

#include "transcript/readers/cues.h"

/* Pairing them takes time as the cube of their number. */
enum { MAX_SCORED_SPEAKERS = 500 };

typedef struct {
    size_t *numbers; /* for each cue; the caller frees it, even after a failure */
    size_t count;    /* of speakers, of whom all cues without a name make one */
} Cast;

bool cast_number(const Cues *cues, Cast *cast, Error *error);

#endif
