/* The losses of the transducer and the pointer. Both add `weight` times their gradient. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_HEAD_LOSSES_H
#define ASR_TRAIN_TASKS_RECOGNITION_HEAD_LOSSES_H

#include "train/tasks/recognition/forcing.h"

double transducer_loss(Context *context, const Transformer *model, const Forcing *forcing,
                       float weight);

/* From the decoder's states and logits. It points into each source, or into the batch's phrases. */
double copying_loss(Context *context, const Transformer *model, const Examples *examples,
                    const Forcing *forcing, Tensor states, Tensor logits, float weight);

#endif
