/* Whether a text was really said. The speech detector, the model's no-speech probability and its
 * attention give a first opinion. Where that is not plain, the text's evidence decides. */
#ifndef ASR_TRANSCRIBE_REVIEW_CREDIBILITY_H
#define ASR_TRANSCRIBE_REVIEW_CREDIBILITY_H

#include "transcribe/review/probe.h"

/* A no-speech probability. Base stays under it on single words, and over it on nearly all noise. */
#define DOUBTING_NO_SPEECH 0.3

/* Of the first `count` tokens of a slot's aligned text. */
bool text_is_credible(Prober *prober, Slot *slot, const Alignment *alignment, int count);

/* The evidence that is left, in nats, once the doubts about a text are paid for. */
double text_surplus(Prober *prober, Slot *slot, const int32_t *tokens, int count);

#endif
