/* Cuts a window's tokens into timed segments. With no timestamps, they make one. */
#ifndef ASR_TRANSCRIBE_SEGMENTS_SEGMENTS_H
#define ASR_TRANSCRIBE_SEGMENTS_SEGMENTS_H

#include "transcribe/review/coverage.h"
#include "transcript/segment.h"

/* Fills an empty queue from the covered tokens, leaving out segments with no text. */
bool segments_from_result(const Model *model, const Window *window, const DecodeResult *result,
                          Coverage coverage, SegmentQueue *queue, Error *error);

/* Appends a segment of these tokens, unless their text is blank. */
bool segments_add(const Model *model, const Window *window, const DecodeResult *result,
                  const int32_t *tokens, int count, SegmentQueue *queue, Error *error);

/* Gives the first segment, if there is one, the alternatives that the settings ask for. */
bool segments_list_alternatives(const Model *model, const Window *window,
                                const DecodeResult *result, Coverage coverage, SegmentQueue *queue,
                                Error *error);

/* The tokens' text as valid UTF-8, which the caller frees. */
char *text_of_tokens(const Model *model, const int32_t *tokens, int count, Error *error);

#endif
