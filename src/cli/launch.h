/* Opens a plan's destination and the model, and runs it. */
#ifndef ASR_CLI_LAUNCH_H
#define ASR_CLI_LAUNCH_H

#include "cli/task.h"

/* Reports faults, and returns the exit status. */
int launch(const Plan *plan, const JobOptions *options);

#endif
