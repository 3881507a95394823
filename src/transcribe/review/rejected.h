/* The recogniser's second opinion on sound that the speech detector has rejected. */
#ifndef ASR_TRANSCRIBE_REVIEW_REJECTED_H
#define ASR_TRANSCRIBE_REVIEW_REJECTED_H

#include "transcribe/review/probe.h"

typedef enum { SOUND_OTHER, SOUND_UNCLEAR, SOUND_SPEECH } SoundKind;

/* `like` has the job's settings and language. Unless it is other sound, it marks the frames around
 * its words in `spoken`, which has a place for each. Failures go to the context. */
SoundKind rejected_judge(Prober *prober, const Window *like, MelFrames mel, bool *spoken);

#endif
