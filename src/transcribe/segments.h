/* Cuts a window's tokens into timed segments. With no timestamps, they make one. */
#ifndef ASR_TRANSCRIBE_SEGMENTS_H
#define ASR_TRANSCRIBE_SEGMENTS_H

#include "frontend/speech_range.h"
#include "transcribe/slot.h"

/* Owns everything that its public part points to. */
typedef struct Segment {
    asr_segment public;
    struct Segment *next;
    int64_t window_end; /* the frame of the recording after the audio that it was finished with */
    int32_t tokens[];
} Segment;

/* Start from {0}. */
typedef struct {
    Segment *first, *last;
} SegmentQueue;

void segments_append(SegmentQueue *queue, SegmentQueue *more);

/* NULL if the queue is empty. */
Segment *segments_pop(SegmentQueue *queue);

/* Accepts NULL. */
void segment_free(Segment *segment);
void segments_free(SegmentQueue *queue);

/* How much of a window a reading accounts for. The rest is decoded again, as a new window. */
typedef struct {
    int tokens, frames;
    FrameRange skipped; /* speech among them that has no text, and is decoded again too */
    int tokens_before_skip;
} Coverage;

Coverage reading_coverage(const Model *model, const Window *window, const Reading *reading);

/* Fills an empty queue from the covered tokens, leaving out segments with no text. */
bool segments_from_reading(const Model *model, const Window *window, const Reading *reading,
                           Coverage coverage, SegmentQueue *queue, Error *error);

/* Appends a segment of these tokens, unless their text is blank. */
bool segments_add(const Model *model, const Window *window, const Reading *reading,
                  const int32_t *tokens, int count, SegmentQueue *queue, Error *error);

/* Gives the first segment, if there is one, the readings that the settings ask for. */
bool segments_list_alternatives(const Model *model, const Window *window, const Reading *reading,
                                Coverage coverage, SegmentQueue *queue, Error *error);

/* The time in the recording of something that starts, or ends, at a frame of the window. They
 * differ where audio was left out. */
double window_time(const Window *window, int frame);
double window_end_time(const Window *window, int frame);

/* The tokens' text as valid UTF-8, which the caller frees. */
char *text_of_tokens(const Model *model, const int32_t *tokens, int count, Error *error);

#endif
