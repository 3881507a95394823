/* Suits a new job's settings to its model, and opens its audio. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_JOB_SETUP_H
#define ASR_TRANSCRIBE_SCHEDULER_JOB_SETUP_H

#include "transcribe/scheduler/job.h"

/* For a job that is still zeros. */
bool job_set_up(Job *job, const Model *model, const Settings *given, JobInput input, Error *error);

#endif
