/* A published model in a trainer: which of its parts may change, and its adapters. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_TUNED_H
#define ASR_TRAIN_TASKS_FINETUNE_TUNED_H

#include "decode/finetuning.h"
#include "train/tasks/finetune/config.h"

/* Borrows the original and its files, which hold the frozen matrices that it keeps in int8 alone.
 * Must not move. */
typedef struct {
    Trainer trainer; /* whose list has the original's parameters, and then the adapters */
    const Model *original;
    const WeightFiles *files;
    Arena transposes;     /* of those matrices, where a gradient passes through them */
    int first_block;      /* of the encoder, below which nothing changes; -1 if the stem does */
    uint64_t fingerprint; /* of the weights that it starts from */
} TunedNetwork;

/* Refuses a wrong name in the request's lists. */
bool tuned_check_names(const Finetuning *finetuning, const FinetuneRequest *request, Error *error);

/* Call tuned_free even if this fails. */
bool tuned_init(TunedNetwork *tuned, const Model *original, const WeightFiles *files,
                const FinetuneRequest *request, const FinetuneConfig *config, int threads,
                Error *error);
void tuned_free(TunedNetwork *tuned);

/* Makes it the original again. The trainer must be mapped, as for the rest. */
bool tuned_restore(TunedNetwork *tuned, Error *error);

/* Its present weights, with the adapters merged in, for a network of the same shape. */
WeightSource tuned_weights(const TunedNetwork *tuned);

/* Those weights, as a model folder holds them. */
bool tuned_write_model(const TunedNetwork *tuned, const char *path, Error *error);

/* The adapters alone, as PEFT holds them, in a folder that exists. */
bool tuned_write_adapter(const TunedNetwork *tuned, const char *base, const FinetuneConfig *config,
                         const char *folder, Error *error);

#endif
