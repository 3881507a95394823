/* Fits words to the speech that the detector found. */
#ifndef ASR_TRANSCRIBE_TIMING_WORD_EDGES_H
#define ASR_TRANSCRIBE_TIMING_WORD_EDGES_H

#include "transcribe/timing/words.h"

/* Warping must spend each pause in some word. This puts each word on the speech that it attends to,
 * and each pause between two words, whose edges it brings to the pause. The frames must have marks.
 */
void words_fit_to_speech(MelFrames mel, const Alignment *alignment, Word *words, int count);

#endif
