/* How long a fine-tuning will take, from a few timed batches, and fitting it into a budget. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_PACE_H
#define ASR_TRAIN_TASKS_FINETUNE_PACE_H

#include "train/tasks/finetune/config.h"

/* In seconds. An epoch is a whole one, on all the ranks. */
typedef struct {
    double first_epoch, later_epoch;
    double validation; /* one, with writing the model */
} Pace;

double pace_seconds(const Pace *pace, const FinetuneConfig *config);

/* Takes away epochs, and then a share of the only one, until the run fits its `minutes`. */
void pace_fit(const Pace *pace, FinetuneConfig *config);

#endif
