/* Transcription by several ranks. Each asks the leader for an input whenever its batch has room,
 * and sends back the finished text, which the leader writes as if it were its own. */
#ifndef ASR_CLI_RUN_RANKS_H
#define ASR_CLI_RUN_RANKS_H

#include "cli/run/task.h"

/* What a rank other than the leader does. Returns the exit status. */
int ranks_work(const Plan *plan, asr_recognizer *recognizer, const JobOptions *options);

/* The rest are for the leader. */

typedef struct {
    int rank;     /* -1 if there is no news */
    size_t input; /* whose result it has sent, or NO_INPUT if it wants one */
    Buffer bytes;
} News;

#define NO_INPUT SIZE_MAX

/* Does not wait. */
bool ranks_listen(News *news, Error *error);

/* Ends a task with its result. False, with the fault, if it failed there. */
bool ranks_take_result(const News *news, Task *task, Error *fault);

/* NO_INPUT tells the rank that there will be no more. */
void ranks_assign(int rank, size_t input);

/* Sleeps a moment, when there is nothing to do but wait for news. */
void ranks_pause(void);

#endif
