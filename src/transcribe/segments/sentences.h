/* Makes segments from a result that has no timestamps. */
#ifndef ASR_TRANSCRIBE_SEGMENTS_SENTENCES_H
#define ASR_TRANSCRIBE_SEGMENTS_SENTENCES_H

#include "transcribe/timing/words.h"

/* Appends a segment of the aligned tokens for each sentence, or for less where
 * there is a long pause or it would last too long. They get their words if the settings ask. */
bool sentences_from_alignment(const Model *model, const Window *window, const DecodeResult *result,
                              const Alignment *alignment, SegmentQueue *queue, Error *error);

#endif
