/* Groups aligned tokens into timed words. */
#ifndef ASR_TRANSCRIBE_WORDS_H
#define ASR_TRANSCRIBE_WORDS_H

#include "transcribe/alignment.h"
#include "transcribe/segments.h"

/* Lists the text tokens of a window's segments, ready for align_tokens. */
void words_list_tokens(const Model *model, const SegmentQueue *segments, Alignment *alignment);

/* Gives each segment its words, which spell out its text, in order and without overlap. */
bool words_attach(const Model *model, const Window *window, const Alignment *alignment,
                  SegmentQueue *segments, Error *error);

#endif
