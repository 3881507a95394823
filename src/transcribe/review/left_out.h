/* The times of a recording that have no text, although they may be speech. */
#ifndef ASR_TRANSCRIBE_REVIEW_LEFT_OUT_H
#define ASR_TRANSCRIBE_REVIEW_LEFT_OUT_H

#include "base/buffer.h"
#include "frontend/features/pauses.h"

/* Adds the speech among frames with marks to a list of asr_range, which stays in order with none
 * close together. `start` is the time of the first frame that was read. */
void left_out_add(Buffer *ranges, MelFrames mel, double start);

#endif
