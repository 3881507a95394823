/* Joins the segmentation's overlapping windows into three lanes of speech, and cuts those into
 * subsegments. A lane keeps its speaker only for as long as they go on speaking. */
#ifndef ASR_DIARIZE_ACTIVITY_H
#define ASR_DIARIZE_ACTIVITY_H

#include "diarize/evidence.h"

typedef struct {
    float lanes[LOCAL_SPEAKERS], weight; /* sums over the windows that hold the frame */
    float level;                         /* the logarithm of its power */
} ActivityFrame;

/* Start from {0}. */
typedef struct {
    Buffer frames;                   /* of ActivityFrame */
    int64_t first;                   /* the number of the first of them */
    int64_t cursors[LOCAL_SPEAKERS]; /* each lane has been cut up to here */
} Activity;

/* Adds a window that starts at frame `first`, from its samples and logits, and writes its own
 * choices to `local`. A lack of memory is left in `frames`. */
void activity_add_window(Activity *activity, int64_t first, const float *samples, Tensor logits,
                         LocalSpeakers *local);

/* Appends the Subsegments that are sure, given that no window will start before frame `settled`.
 * That is INT64_MAX at the end. */
void activity_cut(Activity *activity, int64_t settled, Buffer *subsegments);

/* Whether more than one person speaks, in a frame that has not been forgotten. */
bool activity_overlaps(const Activity *activity, int64_t frame);

/* Forgets the frames that have been cut. */
void activity_forget(Activity *activity);

#endif
