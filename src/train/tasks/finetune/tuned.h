/* A published model in a trainer: which of its parts may change, and its adapters. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_TUNED_H
#define ASR_TRAIN_TASKS_FINETUNE_TUNED_H

#include "decode/finetuning.h"
#include "train/tasks/finetune/config.h"

/* Refuses a wrong name in the request's lists. */
bool tuned_check_names(const Finetuning *finetuning, const FinetuneRequest *request, Error *error);

/* `fingerprint` stands for the weights that it starts from. Call trainer_free even if this fails.
 */
bool tuned_init(Trainer *trainer, const Model *original, const WeightFiles *files,
                const FinetuneRequest *request, const FinetuneConfig *config, int threads,
                uint64_t *fingerprint, Error *error);

/* Its present weights, with the adapters merged in, for a network of the same shape. */
WeightSource tuned_weights(const Trainer *trainer);

/* Those weights, as a model folder holds them. */
bool tuned_write_model(Trainer *trainer, const char *path, Error *error);

/* The adapters alone, as PEFT holds them, in a folder that exists. */
bool tuned_write_adapter(const Trainer *trainer, const char *base, const FinetuneConfig *config,
                         const char *folder, Error *error);

#endif
