/* A published Whisper as a learner: which of its parts may change, and its adapters. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_STUDENT_H
#define ASR_TRAIN_TASKS_FINETUNE_STUDENT_H

#include "models/weights/weights.h"
#include "train/tasks/finetune/config.h"

/* Refuses a wrong name in the request's lists. */
bool student_check_names(const FinetuneRequest *request, Error *error);

/* `fingerprint` stands for the weights that it starts from. Call learner_free even if this fails.
 */
bool student_init(Learner *learner, const TransformerConfig *shape, const WeightFiles *files,
                  const FinetuneRequest *request, const FinetuneConfig *config, int threads,
                  uint64_t *fingerprint, Error *error);

/* Its present weights, with the adapters merged in, for a network of the same shape. */
WeightSource student_weights(const Learner *learner);

/* Those weights, as a model folder holds them. */
bool student_write_model(Learner *learner, const char *path, Error *error);

/* The adapters alone, as PEFT holds them, in a folder that exists. */
bool student_write_adapter(const Learner *learner, const char *base, const FinetuneConfig *config,
                           const char *folder, Error *error);

#endif
