/* The diarization error rate, as pyannote.metrics computes it. Safe to call from several threads.
 */
#ifndef ASR_SCORE_SPEAKERS_DER_H
#define ASR_SCORE_SPEAKERS_DER_H

#include "transcript/readers/cues.h"

typedef struct {
    double collar;     /* the seconds not scored on each side of a reference turn's start and end */
    bool skip_overlap; /* nor is the time in which reference turns overlap */
    const Cues *scored; /* the only stretches that count, or NULL for all */
} DerRules;

/* In seconds, where two who speak at once count twice. */
typedef struct {
    double speech; /* in the reference */
    double missed, false_alarm, confusion;
} DerTimes;

/* Adds one recording to `times`. The turns are timed, and may be in any order. */
bool der_count(const Cues *reference, const Cues *hypothesis, DerRules rules, DerTimes *times,
               Error *error);

/* Per cent; NAN if the reference has no speech. */
double der_rate(DerTimes times);

#endif
