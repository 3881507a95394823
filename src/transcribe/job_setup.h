/* Suits a new job's settings to its model, and opens its audio. */
#ifndef ASR_TRANSCRIBE_JOB_SETUP_H
#define ASR_TRANSCRIBE_JOB_SETUP_H

#include "transcribe/job.h"

/* The job has only its model and settings so far. `path` is NULL for audio that will be pushed. */
bool job_set_up(Job *job, JobInput input, Error *error);

#endif
