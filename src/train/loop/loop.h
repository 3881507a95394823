/* The training loop: updates, validation, checkpoints and the final average. It knows nothing of
 * what is being trained. */
#ifndef ASR_TRAIN_LOOP_LOOP_H
#define ASR_TRAIN_LOOP_LOOP_H

#include "train/loop/observer.h"
#include "train/loop/task.h"

/* Trains to the end, from the folder's checkpoint if it has one. An interruption gives
 * ASR_ERROR_CANCELLED, after saving. Every rank runs it, and only the leader writes. */
bool loop_run(Trainer *trainer, const TrainTask *task, void *user, const LoopSettings *settings,
              const RunFolder *folder, const Observer *observer, Error *error);

#endif
