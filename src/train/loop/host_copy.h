/* Lets host code at the numbers of a trainer whose device has its own memory. While it is mapped,
 * the trainer's arrays and its parameters' values point to a copy, and no op may run. On the CPU
 * mapping does nothing. */
#ifndef ASR_TRAIN_LOOP_HOST_COPY_H
#define ASR_TRAIN_LOOP_HOST_COPY_H

#include "train/loop/trainer.h"

enum { HOST_READ = 0, HOST_WRITE = 1, HOST_OPTIMISER = 2 /* gradients and moments too */ };

bool trainer_map(Trainer *trainer, int purposes, Error *error);

/* Passes `ok` on. What was written is kept only if it is true. */
bool trainer_unmap(Trainer *trainer, int purposes, bool ok, Error *error);

/* Whether `work`, which is evaluated while the trainer is mapped, is true. */
#define ON_HOST(trainer, purposes, work, error)                                                    \
    (trainer_map(trainer, purposes, error) && trainer_unmap(trainer, purposes, work, error))

#endif
