/* How long a run lasts, how its learning rate moves, and when it validates. */
#ifndef ASR_TRAIN_LOOP_SCHEDULE_H
#define ASR_TRAIN_LOOP_SCHEDULE_H

#include "train/loop/trainer.h"

enum { DECAY_COSINE, DECAY_LINEAR, DECAY_INVERSE_SQRT };

/* What the loop reads of a configuration; docs/training.md describes each as a key. */
typedef struct {
    int epochs, updates, seed, accumulate;
    AdamSettings adam; /* with the peak learning rate */
    int warmup, decay;
    int average, patience, valid_every;
    double checkpoint_minutes;
} LoopSettings;

typedef struct {
    const LoopSettings *settings;
    int epochs;      /* never 0 */
    int64_t updates; /* about: augmentation moves the number of batches from epoch to epoch */
    int64_t warmup;
} Schedule;

/* `batches` is the count in the first epoch. More ranks make larger updates, in as many epochs. */
Schedule schedule_plan(const LoopSettings *settings, int batches, int ranks);

/* `update` counts from 1, and `progress` is the share of the run before it. */
double schedule_learning_rate(const Schedule *schedule, int64_t update, double progress);

/* `epoch` counts from 1. */
bool schedule_validates(const Schedule *schedule, int epoch);

#endif
