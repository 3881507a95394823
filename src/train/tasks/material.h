/* What a run learns from, and what it is validated on. */
#ifndef ASR_TRAIN_TASKS_MATERIAL_H
#define ASR_TRAIN_TASKS_MATERIAL_H

#include "data/corpus/corpus.h"
#include "train/loop/observer.h"

typedef struct {
    Corpus train, valid;
} Material;

/* Tells the observer of every bad row in both manifests, so the callbacks in `rules` are unused.
 * With no `valid`, a part of `train` is held out. Call material_free even if this fails. */
bool material_open(Material *material, const char *train, const char *valid, CorpusRules rules,
                   const Observer *observer, Error *error);
void material_free(Material *material);

/* The language of every training row, or NULL if they have none or differ. */
const char *material_language(const Material *material);

#endif
