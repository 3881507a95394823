/* A trainer's arrays as the tensors of a safetensors file. Frozen parameters are left out. */
#ifndef ASR_TRAIN_LOOP_STORED_H
#define ASR_TRAIN_LOOP_STORED_H

#include "store/safetensors.h"
#include "train/loop/run_folder.h"
#include "train/loop/trainer.h"

typedef enum {
    STORED_WEIGHTS,   /* under the parameters' names */
    STORED_OPTIMISER, /* and their moments, under "first_moment.NAME" and "second_moment.NAME" */
} StoredParts;

/* `metadata` is an object of strings, or NULL for a model's. */
bool stored_write(const Trainer *trainer, StoredParts parts, json_t *metadata, const char *path,
                  Error *error);
bool stored_read(Trainer *trainer, StoredParts parts, const SafetensorsFile *file, Error *error);

/* The weights alone, as a model folder holds them. */
bool stored_write_model(const Trainer *trainer, const char *path, Error *error);

/* Sets the weights to the mean of those kept for these epochs. */
bool stored_read_mean(Trainer *trainer, const RunFolder *folder, const int *epochs, int count,
                      Error *error);

#endif
