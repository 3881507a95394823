/* How far a run has come, for the progress bar and the closing summary. */
#ifndef ASR_CLI_RUN_TALLY_H
#define ASR_CLI_RUN_TALLY_H

#include "cli/progress_bar.h"
#include "cli/run/task.h"

typedef struct {
    const Plan *plan;
    ProgressBar bar;
    double start_time;
    size_t transcribed, silent, failed; /* the silent are among the transcribed */
    double audio_seconds;
    double total_weight, ended_weight; /* only while the bar is enabled */
} Tally;

Tally tally_begin(const Plan *plan);

/* Counts a task whose job has just ended. */
void tally_advance(Tally *tally, const Task *task);

/* Redraws the bar if that is due. `tasks` is the list of those under way. */
void tally_show(Tally *tally, const Task *tasks);

/* Clears the bar, and prints the summary unless there was one input and work to do on it. */
void tally_finish(Tally *tally);

#endif
