/* What a person sees of a training run. */
#ifndef ASR_CLI_TRAIN_DISPLAY_H
#define ASR_CLI_TRAIN_DISPLAY_H

#include "cli/console/progress_bar.h"
#include "train/loop/observer.h"

typedef struct {
    const char *folder;
    ProgressBar bar;
    bool begun;
} TrainDisplay;

/* Borrows both. Clear the bar when the run returns. */
Observer train_display_observe(TrainDisplay *display, const char *folder);

#endif
