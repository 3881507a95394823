/* Trains one of our own models: from manifests and a configuration to a model folder. */
#ifndef ASR_TRAIN_SCRATCH_H
#define ASR_TRAIN_SCRATCH_H

#include "train/config.h"
#include "train/observer.h"

typedef struct {
    char *train, *out;
    char *valid;    /* NULL to hold out a part of `train` */
    char *init;     /* a model whose matching tensors to start from, or NULL */
    char *language; /* NULL for the one that every row has, if any */
    bool skip_bad_rows;
    int threads; /* 0 for every core */
} TrainRequest;

/* Resumes if `out` holds the same run. It is not touched until the request is known to be sound. */
bool train_from_scratch(const TrainConfig *config, const TrainRequest *request,
                        const Observer *observer, Error *error);

#endif
