/* What a run trains on, and what it is validated on. */
#ifndef ASR_TRAIN_TASKS_SPLITS_H
#define ASR_TRAIN_TASKS_SPLITS_H

#include "data/corpus/corpus.h"
#include "train/loop/observer.h"

typedef struct {
    Corpus train, valid;
} Splits;

/* Tells the observer of every bad row in both manifests, so the callbacks in `rules` are unused.
 * With no `valid`, a part of `train` is held out. Call splits_free even if this fails. */
bool splits_open(Splits *splits, const char *train, const char *valid, CorpusRules rules,
                 const Observer *observer, Error *error);
void splits_free(Splits *splits);

/* The language of every training row, or NULL if they have none or differ. */
const char *splits_language(const Splits *splits);

#endif
