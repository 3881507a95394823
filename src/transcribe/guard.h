/* Holds Whisper to the speech, by where its alignment heads were as it wrote each token. */
#ifndef ASR_TRANSCRIBE_GUARD_H
#define ASR_TRANSCRIBE_GUARD_H

#include "transcribe/alignment.h"
#include "transcribe/segments.h"

enum { GUARD_LAST_ATTEMPT = 4 };

/* How much of a reading to trust. It ends before a loop, an early end or a second skip, and is
 * empty if the reading was invented. The frames must have marks. `attempt` is the window's; at the
 * last, all of it counts as covered. */
Coverage guard_check(const Alignment *alignment, MelFrames mel, double no_speech_prob, int attempt);

/* The tokens before any loop that begins at `first` or later, or 0 if they were invented. `places`
 * gets how far into the audio each token has come. */
int guard_trust(const Alignment *alignment, int first, MelFrames mel, double no_speech_prob,
                int *places);

#endif
