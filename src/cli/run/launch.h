/* Opens a plan's destination and the model, and runs it. */
#ifndef ASR_CLI_RUN_LAUNCH_H
#define ASR_CLI_RUN_LAUNCH_H

#include "cli/run/task.h"

/* Opens the model and a recogniser. Free both even if it fails. `targets` may be NULL. */
bool launch_open(const asr_options *library, const Targets *targets, asr_model **model,
                 asr_recognizer **recognizer, Error *error);

/* These also try the options on an empty job. */
bool launch_load(const asr_options *library, asr_model **model, asr_recognizer **recognizer,
                 Error *error);

bool launch_load_for_text(const asr_options *library, const Targets *targets, asr_model **model,
                          asr_recognizer **recognizer, Error *error);

/* Reports faults, and returns the exit status. */
int launch(const Plan *plan, const JobOptions *options);

#endif
