/* Lets the language follow the recording. Passages of an encoded window only suggest a change,
 * since the encoder lets the main language colour the rest. It takes a look at them alone to make
 * one. */
#ifndef ASR_TRANSCRIBE_LANGUAGE_FOLLOW_H
#define ASR_TRANSCRIBE_LANGUAGE_FOLLOW_H

#include "transcribe/review/probe.h"

/* Divides frames with marks at their longest pauses. There are none if it would be just one. */
Passages language_passages(MelFrames mel);

/* Neighbours differ in their language. */
typedef struct {
    int count;
    struct {
        int begin; /* its first frame */
        const ModelLanguage *language;
    } items[MAX_PASSAGES];
} LanguageRuns;

/* For a slot that has identified languages. `current` is what was spoken before, or NULL. Failures
 * go to the context. */
LanguageRuns language_follow(Prober *prober, const Slot *slot, const ModelLanguage *current);

#endif
