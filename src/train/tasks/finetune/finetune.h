/* Adapts a model: from manifests and a published model to a model folder. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_FINETUNE_H
#define ASR_TRAIN_TASKS_FINETUNE_FINETUNE_H

#include "train/loop/observer.h"
#include "train/tasks/finetune/config.h"

/* Resumes if `out` holds the same run. It is not touched until the request is known to be sound. */
bool finetune(const FinetuneConfig *config, const FinetuneRequest *request,
              const Observer *observer, Error *error);

/* Appends the tokens and the loss mask of one of the first epoch's windows, and trains nothing. */
bool finetune_show_example(const FinetuneConfig *config, const FinetuneRequest *request,
                           const Observer *observer, Buffer *out, Error *error);

#endif
