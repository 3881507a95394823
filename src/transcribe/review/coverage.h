/* How much of its window a result accounts for. */
#ifndef ASR_TRANSCRIBE_REVIEW_COVERAGE_H
#define ASR_TRANSCRIBE_REVIEW_COVERAGE_H

#include "decode/slot.h"
#include "frontend/features/speech_range.h"

/* The rest is decoded again, as a new window. */
typedef struct {
    int tokens, frames;
    FrameRange skipped; /* speech among them that has no text, and is decoded again too */
    int tokens_before_skip;
} Coverage;

/* By its timestamps or, in a model without them, by whether it ran out of tokens. */
Coverage result_coverage(const Model *model, const Window *window, const DecodeResult *result);

/* Whether text is missing from its end. A loop in audio's text had to be ended somewhere. */
bool result_is_cut(const Window *window, const DecodeResult *result);

#endif
