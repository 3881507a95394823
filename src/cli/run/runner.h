/* The loop that takes a plan's inputs through a recogniser and into their outputs. */
#ifndef ASR_CLI_RUN_RUNNER_H
#define ASR_CLI_RUN_RUNNER_H

#include "cli/run/task.h"

/* Reports faults as they occur, and returns the exit status. `shared` is the open output of every
 * input, or NULL if the destination is a folder. `recognizer` may be NULL if nothing is wanted. */
int runner_run(const Plan *plan, asr_recognizer *recognizer, const JobOptions *options,
               Output *shared);

#endif
