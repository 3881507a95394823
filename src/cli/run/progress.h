/* How far a run has come, for the progress bar and the closing summary. */
#ifndef ASR_CLI_RUN_PROGRESS_H
#define ASR_CLI_RUN_PROGRESS_H

#include "cli/console/progress_bar.h"
#include "cli/run/task.h"

typedef struct {
    const Plan *plan;
    ProgressBar bar;
    double start_time;
    size_t transcribed, silent, failed; /* the silent are among the transcribed */
    size_t with_left_out;               /* recordings */
    double audio_seconds, left_out_seconds;
    double total_weight, ended_weight; /* only while the bar is enabled */
} RunProgress;

RunProgress run_progress_begin(const Plan *plan);

/* Counts a task whose job has just ended. */
void run_progress_advance(RunProgress *progress, const Task *task);

/* Gives the times of what a task that has ended left out, for the first few that did. */
void run_progress_note_left_out(RunProgress *progress, const Task *task);

/* Redraws the bar if that is due. `tasks` is the list of those under way. */
void run_progress_show(RunProgress *progress, const Task *tasks);

/* Clears the bar, and prints the summary unless there was one input and work to do on it. */
void run_progress_finish(RunProgress *progress);

#endif
