/* Starting from another model's tensors. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_WARM_START_H
#define ASR_TRAIN_TASKS_RECOGNITION_WARM_START_H

#include "store/checkpoint.h"
#include "train/loop/observer.h"
#include "train/loop/trainer.h"

/* Start from {0}. */
typedef struct {
    char *folder;
    Checkpoint *checkpoint;
    uint64_t fingerprint; /* of its first layer, which any training changes */
} WarmStart;

/* `model` is named as for recognition. Call warm_start_close even if this fails. */
bool warm_start_open(WarmStart *start, const char *model, const TransformerConfig *shape,
                     Progress progress, Error *error);
void warm_start_close(WarmStart *start);

/* Copies each tensor that has the same name and shape, and tells the observer of the others. One
 * with a row for each token also needs the same tokenizer.json, whose content is `vocabulary`. */
bool warm_start_apply(const WarmStart *start, Trainer *trainer, const Buffer *vocabulary,
                      const Observer *observer, Error *error);

#endif
