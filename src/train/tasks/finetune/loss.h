/* The loss of one window, and its gradient: that of recognition, or distillation for a short
 * context. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_LOSS_H
#define ASR_TRAIN_TASKS_FINETUNE_LOSS_H

#include "train/tasks/finetune/example.h"
#include "train/tasks/recognition/objective.h"

typedef struct {
    Objective objective;
    PaddingKind padding;
    /* If set, the decoder's states are drawn to those of this network, which is given the padding,
     * and there is no cross-entropy. */
    const Transformer *target;
} Method;

/* Adds to `losses` and, if the context is recording, to the parameters' gradients. All that is
 * random is a function of `key`. Resets the context. */
bool window_loss(Context *context, const Transformer *network, const Method *method,
                 const WindowExample *example, uint64_t key, Losses *losses, Error *error);

#endif
