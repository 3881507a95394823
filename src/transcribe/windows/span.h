/* A stretch of a recording that is decoded apart from the rest, in one window or several. */
#ifndef ASR_TRANSCRIBE_WINDOWS_SPAN_H
#define ASR_TRANSCRIBE_WINDOWS_SPAN_H

#include "transcribe/review/coverage.h"
#include "transcript/segment.h"

typedef struct AudioSpan {
    struct AudioSpan *next;
    int64_t first_frame;
    int frames, done; /* a window is what is not yet done */
    int bins;
    int failures;                  /* windows that have failed on its remaining frames */
    bool busy;                     /* in a slot */
    const ModelLanguage *language; /* that was found for it, or NULL */
    bool needs_language_check;     /* since some of its text was skipped */
    SegmentQueue segments;
    FrameMark *marks; /* or NULL */
    float mel[];
} AudioSpan;

/* Copies the frames. */
AudioSpan *span_create(MelFrames mel, int64_t first_frame, Error *error);
void span_free(AudioSpan *span);

MelFrames span_window(const AudioSpan *span);

/* The number in the recording of the first frame that is not done. */
int64_t span_position(const AudioSpan *span);

/* The number in the recording of the frame after its first `count`. */
int64_t span_frame_after(const AudioSpan *span, int count);

/* Moves its window's frames from `first` on to a new span, which follows it. */
bool span_split(AudioSpan *span, int first, Error *error);

/* Takes over the segments of its window. Speech that they skip becomes the next span, and what
 * follows it the one after that. */
bool span_finish_window(AudioSpan *span, Coverage coverage, bool failed, SegmentQueue *segments,
                        Error *error);

#endif
