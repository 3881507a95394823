/* Gives a job the model that its options call for, and hands its spans to those that their
 * languages do. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_ROUTING_H
#define ASR_TRANSCRIBE_SCHEDULER_ROUTING_H

#include "transcribe/scheduler/scheduler.h"

/* Makes a job for this scheduler, which does not run it until it is added. */
Job *scheduler_create_job(Scheduler *scheduler, const Settings *settings, JobInput input,
                          Error *error);

/* Carries out a span's handover. */
bool routing_hand_over(Scheduler *scheduler, Job *job, AudioSpan *span, Error *error);

#endif
