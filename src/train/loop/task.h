/* A task is all that the loop knows of what is being trained: batches, a loss and a validation
 * figure. Each is one folder in train/tasks, with one constant table. */
#ifndef ASR_TRAIN_LOOP_TASK_H
#define ASR_TRAIN_LOOP_TASK_H

#include "base/buffer.h"
#include "train/loop/measures.h"
#include "train/loop/run_folder.h"

/* A batch's place in the run. */
typedef struct {
    int batch;       /* in its epoch */
    double progress; /* the share of the run before it */
    uint64_t key;    /* for all that is random in it */
    bool last;       /* of this rank's before an update; see sharing_expect_last_pass */
} TrainStep;

/* `user` is the task's own state. For a run to resume exactly, each function's result may depend
 * only on the weights, its arguments and the batch's place in the run. */
typedef struct {
    const Measures *measures;

    /* Here `epoch` counts from 0. Gives the number of batches in the whole epoch. From the first
     * on, the ranks take them in turn. */
    bool (*start_epoch)(void *user, int epoch, int first_batch, int *batches, Error *error);

    /* Adds the next batch to the trainer's gradient, to `losses` and to `work`, which is what the
     * speed is measured in. */
    bool (*train_batch)(void *user, TrainStep step, Losses *losses, double *work, Error *error);

    /* Fills in a zeroed result. The losses are of this rank's share, and the figure is of all. */
    bool (*validate)(void *user, Validation *validation, Error *error);

    /* The rest are optional. */

    /* For a figure of too few samples to tell epochs apart; see History. */
    bool ranks_by_loss;

    /* The figure of the model that the run starts from. */
    bool (*validate_original)(void *user, Validation *validation, Error *error);
    /* After that: the 95% interval of the latest figure less the original's, or NANs. */
    bool (*compare)(void *user, double *low, double *high, Error *error);
    /* Gives the trainer its first weights again. With this, a worse model is never written. */
    bool (*restore_original)(void *user, Error *error);
    /* Writes the files that make the folder a model, all but its weights. */
    bool (*describe_model)(void *user, const RunFolder *folder, Error *error);
    /* Where the model's weights are more than those that the trainer changes. */
    bool (*write_model)(void *user, const RunFolder *folder, Error *error);
    /* Appends to report.html what the latest `validate` found, if there has been one. */
    bool (*report)(void *user, bool final, Buffer *html, Error *error);
} TrainTask;

#endif
