/* A training checkpoint: one safetensors file with all that a run needs to go on. Its metadata has
 * "format_version" and, as JSON, "history". */
#ifndef ASR_TRAIN_LOOP_RESUME_H
#define ASR_TRAIN_LOOP_RESUME_H

#include "train/loop/history.h"
#include "train/loop/trainer.h"

/* Gradients are not stored, so `history` must be as it was after the latest update. */
bool resume_save(const char *path, const Trainer *trainer, const History *history, Error *error);

/* `history` starts from its measures alone. Call history_free even if it fails. */
bool resume_load(const char *path, Trainer *trainer, History *history, Error *error);

#endif
