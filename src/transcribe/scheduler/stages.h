/* What follows a slot's attempt: the review, and then word times and segments for the text that
 * stands. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_STAGES_H
#define ASR_TRANSCRIBE_SCHEDULER_STAGES_H

#include "models/registry/model_set.h"
#include "text/chinese.h"
#include "transcribe/scheduler/job.h"

/* A slot, with the work that it is doing. */
typedef struct {
    Slot slot;
    DecodeResult kept; /* the review's */
    Job *job;          /* NULL while it is free */
    AudioSpan *span;
    bool waiting; /* to be encoded with others */
} Lane;

/* What the stages borrow from the scheduler. */
typedef struct {
    Prober *prober;
    ChineseConverter *chinese;
    const ModelSet *models; /* for a job that hands its spans over */
} Workspace;

/* Starts the lane's slot on a window of its job, and settles the language. The lane is free again
 * if the window was given back. */
bool stages_start(Lane *lane, const Window *window, Workspace workspace, Error *error);

/* For a lane whose slot is not searching. Either the slot is searching again afterwards, or the
 * job has its segments, or has the span back for another model. Failures of the context are left
 * there. */
bool stages_run(Lane *lane, Workspace workspace, Error *error);

#endif
