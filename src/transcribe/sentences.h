/* Makes segments from a reading that has no timestamps. */
#ifndef ASR_TRANSCRIBE_SENTENCES_H
#define ASR_TRANSCRIBE_SENTENCES_H

#include "transcribe/words.h"

/* Appends a segment of the aligned tokens for each sentence, or for less where
 * there is a long pause or it would last too long. They get their words if the settings ask. */
bool sentences_from_alignment(const Model *model, const Window *window, const Reading *reading,
                              const Alignment *alignment, SegmentQueue *queue, Error *error);

#endif
