/* A stretch of a recording that is decoded apart from the rest, in one window or several. */
#ifndef ASR_TRANSCRIBE_WINDOWS_SPAN_H
#define ASR_TRANSCRIBE_WINDOWS_SPAN_H

#include "transcribe/review/coverage.h"
#include "transcribe/windows/frames.h"
#include "transcript/segment.h"

/* In a job that shares its spans among models, where one goes once its language is known. */
typedef enum {
    HANDOVER_NONE,
    HANDOVER_MAIN,
    HANDOVER_TRIAL, /* to the main model, and on to the other if that is unsure of its text */
    HANDOVER_OTHER,
} Handover;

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
    FrameMark *marks;                   /* or NULL */
    const struct JobModel *owner;       /* that it has been handed to, or NULL */
    Handover handover;                  /* that is due */
    const ModelLanguage *main_language; /* that it is tried in, while it is on trial; else NULL */
    SoundOpinion opinion;
    float *samples; /* MEL_HOP for each frame, while it may be handed over; else NULL */
    float *mel;
} AudioSpan;

/* Copies the frames. */
AudioSpan *span_create(MelFrames mel, int64_t first_frame, Error *error);
/* Copies the samples of its frames. */
bool span_keep_samples(AudioSpan *span, const Frames *frames, Error *error);

/* Makes its frames anew from those, for another frontend. */
bool span_convert(AudioSpan *span, MelConfig config, Error *error);

/* For one with marks, none of which is done: keeps only so many frames on each side of speech. */
void span_keep_speech(AudioSpan *span, int padding);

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
