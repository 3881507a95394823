/* Passes on a recording's speech and short pauses, and leaves out the rest. */
#ifndef ASR_TRANSCRIBE_SIEVE_H
#define ASR_TRANSCRIBE_SIEVE_H

#include "models/detector/detector.h"
#include "transcribe/frames.h"
#include "transcribe/pauses.h"

/* Start from {0}. */
typedef struct {
    Buffer mel, marks; /* of the frames that were kept */
    Buffer before;     /* the detector's view of the last frames that were judged */
} Sieve;

/* The frames to have queued, unless the recording ends sooner, for sieve_take. */
int sieve_lookahead(void);

/* Judges a block of the queued frames and drops it from the queue. Blocks lie at fixed places, so
 * the result depends on the recording alone. Failures go to the context. */
void sieve_take(Sieve *sieve, Context *context, const Transformer *detector, Frames *frames);

MelFrames sieve_kept(const Sieve *sieve, int bins);
void sieve_drop(Sieve *sieve, int count, int bins);
void sieve_free(Sieve *sieve);

/* Turns each frame's probability into a decision. */
void sieve_decide(const float *probabilities, int count, bool *spoken);

#endif
