/* The model that auto stands for in a fine-tuning: the one that would transcribe the speech. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_CHOICE_H
#define ASR_TRAIN_TASKS_FINETUNE_CHOICE_H

#include "models/registry/model_set.h"
#include "train/loop/observer.h"
#include "train/tasks/finetune/config.h"

/* Whether the request leaves the model to auto, and names no part or key that only Whisper is known
 * to have. What is then chosen learns with LoRA. */
bool choice_is_open(const FinetuneRequest *request, const FinetuneConfig *config);

/* What the set says, as it downloads or falls back, goes to the observer. */
Reporter choice_reporter(const Observer *observer);

/* The name of the model for these rows, which the caller frees. */
char *choice_make(ModelSet *set, const Manifest *rows, const FinetuneRequest *request,
                  const Observer *observer, Error *error);

#endif
