/* Suits a new job's settings to its model, and opens its audio. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_JOB_SETUP_H
#define ASR_TRANSCRIBE_SCHEDULER_JOB_SETUP_H

#include "transcribe/scheduler/job.h"

/* The job has only its model and settings so far. `path` is NULL for audio that will be pushed. */
bool job_set_up(Job *job, JobInput input, Error *error);

#endif
