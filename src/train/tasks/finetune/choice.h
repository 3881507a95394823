/* The model that auto stands for in a fine-tuning: the one that would transcribe the speech. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_CHOICE_H
#define ASR_TRAIN_TASKS_FINETUNE_CHOICE_H

#include "models/registry/model_set.h"
#include "train/loop/observer.h"
#include "train/tasks/finetune/config.h"

/* Whether the request names parts or keys that only Whisper is known to have. */
bool choice_needs_whisper(const FinetuneRequest *request, const FinetuneConfig *config);

/* What the set says, as it downloads or falls back, goes to the observer. */
Reporter choice_reporter(const Observer *observer);

/* The name of the model for these rows, which the caller frees. */
char *choice_make(ModelSet *set, const Manifest *rows, const FinetuneRequest *request,
                  const Observer *observer, Error *error);

#endif
