/* Texts for a tokenizer that has only some characters. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_SPELLING_H
#define ASR_TRAIN_TASKS_FINETUNE_SPELLING_H

#include "data/corpus/packing.h"
#include "decode/model.h"
#include "train/loop/observer.h"

/* In place of packing_source_init. A character that the model lacks becomes the nearest that it
 * has, or is left out, and the observer, which may be NULL, is told of each. It is an error if many
 * letters are left out. */
bool spelling_encode(PackingSource *source, const Corpus *corpus, const Model *model,
                     const Observer *observer, Error *error);

#endif
