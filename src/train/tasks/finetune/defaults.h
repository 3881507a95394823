/* The keys that follow the model and the minutes of speech. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_DEFAULTS_H
#define ASR_TRAIN_TASKS_FINETUNE_DEFAULTS_H

#include "train/tasks/finetune/config.h"

/* Sets those that the user has not. */
void defaults_suit(FinetuneConfig *config, const FinetuneRequest *request, const Model *model,
                   double minutes);

#endif
