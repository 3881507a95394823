/* From the evidence to who says each subsegment, in linear time and with no randomness.
 *
 * The constants of this folder were chosen together on 6 Harper Valley calls, 3 role-played
 * consultations (Fareez et al.), 7 excerpts of AMI, and talks and monologues joined from those
 * calls, from train-clean-5 and from AN4's training set. */
#ifndef ASR_DIARIZE_CLUSTER_H
#define ASR_DIARIZE_CLUSTER_H

#include "base/options/speaker_count.h"
#include "diarize/voiceprint.h"

/* Who says a subsegment, and who else might. The rival may be the same. */
typedef struct {
    int speaker, rival;
    float probability; /* of the first, against the rival */
} SpeakerChoice;

typedef struct {
    int count;                  /* 0 only if there are no subsegments */
    Voiceprint *prints;         /* of each speaker */
    SpeakerChoice *assignments; /* of each subsegment */
} Clustering;

/* `worded`, if it is given, says of each subsegment whether words were heard in it, so that music
 * and laughter do not become speakers. There are fewer speakers than wanted only if there is too
 * little speech. Call clustering_free even if it fails. */
bool clustering_find(Clustering *clustering, const Evidence *evidence, const bool *worded,
                     SpeakerCount wanted, Error *error);
void clustering_free(Clustering *clustering);

#endif
