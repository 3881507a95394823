/* The model that a fine-tuning starts from, and the data, made ready for each other. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_SYLLABUS_H
#define ASR_TRAIN_TASKS_FINETUNE_SYLLABUS_H

#include "train/tasks/finetune/config.h"
#include "train/tasks/finetune/tongues.h"
#include "train/tasks/material.h"

/* Must not move once it is open. */
typedef struct {
    const char *name; /* of the model */
    WeightFiles files;
    Model original; /* at the default precision */
    Material material;
    Corpus replay, crops; /* either may be empty */
    PackingSource train, valid, replayed;
    Tongue tongue;
} Syllabus;

/* Completes the configuration. Call syllabus_close even if this fails. */
bool syllabus_open(Syllabus *syllabus, const FinetuneRequest *request, FinetuneConfig *config,
                   const Observer *observer, Error *error);
void syllabus_close(Syllabus *syllabus);

bool syllabus_plan(const Syllabus *syllabus, const FinetuneConfig *config, int epoch,
                   Packing *packing, Error *error);

#endif
