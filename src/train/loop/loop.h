/* The training loop: updates, validation, checkpoints and the final average. It knows nothing of
 * what is being learned. */
#ifndef ASR_TRAIN_LOOP_LOOP_H
#define ASR_TRAIN_LOOP_LOOP_H

#include "train/loop/observer.h"
#include "train/loop/run_folder.h"
#include "train/tasks/wer.h"

/* A batch's place in the run. */
typedef struct {
    int batch;       /* in its epoch */
    double progress; /* the share of the run before it */
    uint64_t key;    /* for all that is random in it */
    bool last;       /* of this rank's before an update; see sharing_expect_last_pass */
} TrainStep;

/* What a trainer is taught and tested on. For a run to resume exactly, each function's result may
 * depend only on the weights, its arguments and the batch's place in the run. */
typedef struct {
    void *user;

    /* Writes the files that make the folder a model, all but its weights. */
    bool (*describe_model)(void *user, const RunFolder *folder, Error *error);

    /* Here `epoch` counts from 0. Gives the number of batches in the whole epoch. From the first
     * on, the ranks take them in turn. */
    bool (*start_epoch)(void *user, int epoch, int first_batch, int *batches, Error *error);

    /* Adds the next batch to the trainer's gradient, to `losses` and to `audio_seconds`. */
    bool (*train_batch)(void *user, TrainStep step, Losses *losses, double *audio_seconds,
                        Error *error);

    /* The losses are those of this rank's share, and the rest is of all rows. */
    bool (*validate)(void *user, Validation *validation, Error *error);
    /* Optional: of the model that the run starts from. */
    bool (*validate_original)(void *user, Validation *validation, Error *error);
    /* Optional: where the model's weights are more than those that the trainer changes. */
    bool (*write_model)(void *user, const RunFolder *folder, Error *error);
} TrainTask;

/* Trains to the end, from the folder's checkpoint if it has one. An interruption gives
 * ASR_ERROR_CANCELLED, after saving. Every rank runs it, and only the leader writes. */
bool loop_run(Trainer *trainer, const TrainTask *task, const LoopSettings *settings,
              const RunFolder *folder, const Observer *observer, Error *error);

#endif
