/* A stretch of a recording that is decoded apart from the rest, in one window or several. */
#ifndef ASR_TRANSCRIBE_SPAN_H
#define ASR_TRANSCRIBE_SPAN_H

#include "transcribe/segments.h"

typedef struct Span {
    struct Span *next;
    int64_t first_frame;
    int frames, done; /* a window is what is not yet done */
    int bins;
    int attempts; /* windows that have failed on its remaining frames */
    bool busy;    /* in a slot */
    SegmentQueue segments;
    FrameMark *marks; /* or NULL */
    float mel[];
} Span;

/* Copies the frames. */
Span *span_create(MelFrames mel, int64_t first_frame, Error *error);
void span_free(Span *span);

MelFrames span_window(const Span *span);

/* The number in the recording of the first frame that is not done. */
int64_t span_position(const Span *span);

/* The number in the recording of the frame after its first `count`. */
int64_t span_frame_after(const Span *span, int count);

/* Takes over the segments of its window. Speech that they skip becomes the next span, and what
 * follows it the one after that. */
bool span_finish_window(Span *span, Coverage coverage, SegmentQueue *segments, Error *error);

#endif
