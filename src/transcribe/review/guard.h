/* Finds hallucinations, loops and skips, by where the alignment heads were as each token was
 * written. */
#ifndef ASR_TRANSCRIBE_REVIEW_GUARD_H
#define ASR_TRANSCRIBE_REVIEW_GUARD_H

#include "decode/timing/alignment.h"
#include "transcribe/review/coverage.h"

enum { GUARD_MOST_FAILURES = 4 };

/* How much of a result to trust. It ends before a loop, an early end or a second skip, and is
 * empty if the result was invented. The frames must have marks. `failures` is the window's; at the
 * last, all of it counts as covered. */
Coverage guard_check(const Alignment *alignment, MelFrames mel, double no_speech_prob,
                     int failures);

/* The tokens before any loop that begins at `first` or later, or 0 if they were invented. `places`
 * gets how far into the audio each token has come. */
int guard_trust(const Alignment *alignment, int first, MelFrames mel, double no_speech_prob,
                int *places);

#endif
