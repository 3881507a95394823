/* Second looks. A probe decodes a little audio at once, beside the scheduler's batch, and weighs a
 * text by its evidence: the log of how much likelier the audio makes it than silence does. A
 * hallucination comes from the model's own sense of language, and has little or none. */
#ifndef ASR_TRANSCRIBE_REVIEW_PROBE_H
#define ASR_TRANSCRIBE_REVIEW_PROBE_H

#include "decode/timing/alignment.h"

/* Start from the first three fields. Its slots are made when they are first needed. */
typedef struct {
    const Model *model;
    Batch *batch; /* is overwritten */
    Context *context;
    Slot *trial;   /* has the last window that was probed */
    Slot *silence; /* is encoded once */
} Prober;

void prober_free(Prober *prober);

/* Failures of these go to the context. */

/* Encodes `mel`, with the settings and context of the window `like`, and identifies its language
 * unless that has one. NULL after a failure. */
Slot *probe_start(Prober *prober, const Window *like, MelFrames mel);

/* Begins again on the same audio, in another language and with so many tokens at most. */
bool probe_restart(Prober *prober, const ModelLanguage *language, int most_tokens);

/* Takes the first step, which tells whether the model expects speech there. */
bool probe_expects_speech(Prober *prober);

/* Decodes that audio, once and briefly, and aligns its text. */
bool probe_decode(Prober *prober, Alignment *alignment);

/* Aligns the tokens of an alignment to a slot's audio, and marks their words. */
bool probe_align(Prober *prober, Slot *slot, Alignment *alignment);

/* In nats, of the tokens from `first` on, for a slot's audio. */
double probe_evidence(Prober *prober, Slot *slot, const int32_t *tokens, int count, int first);

#endif
