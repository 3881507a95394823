/* Fits words to the speech that the detector found. */
#ifndef ASR_TRANSCRIBE_TIMING_WORD_EDGES_H
#define ASR_TRANSCRIBE_TIMING_WORD_EDGES_H

#include "transcribe/timing/words.h"

/* Warping must spend each pause in some word. This puts the pause between two words instead, and
 * brings their edges to it. The frames must have marks. */
void words_fit_to_speech(MelFrames mel, Word *words, int count);

#endif
