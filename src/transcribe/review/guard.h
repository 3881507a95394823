/* Finds hallucinations, loops and skips, by where the alignment heads were as each token was
 * written. */
#ifndef ASR_TRANSCRIBE_REVIEW_GUARD_H
#define ASR_TRANSCRIBE_REVIEW_GUARD_H

#include "decode/timing/alignment.h"
#include "transcribe/review/coverage.h"

enum { GUARD_MOST_FAILURES = 4 };

/* The alignment's words must be marked, and the frames must have marks. */

/* The tokens before any loop that begins at `first` or later. `places` gets how far into the audio
 * each token has come. */
int guard_find_loop(const Alignment *alignment, int first, int *places);

/* The mean, over the first `count` tokens, of the share of attention in its best half second. */
double guard_focus(const Alignment *alignment, int count);

/* Whether that makes them look like a hallucination. */
bool guard_doubts(const Alignment *alignment, int count, MelFrames mel, double no_speech_prob);

/* The mean probability that the frames marked as speech are not. */
double guard_vad_doubt(MelFrames mel);

/* How much of the window those tokens account for, where more than `longest_skip` frames of speech
 * with no token are a skip. It ends before an early end or a second skip. After the most failures,
 * all of it counts as covered. */
Coverage guard_cover(const Alignment *alignment, int count, const int *places, MelFrames mel,
                     int longest_skip, int failures);

#endif
