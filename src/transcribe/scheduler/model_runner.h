/* What a scheduler keeps for each of its models. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_MODEL_RUNNER_H
#define ASR_TRANSCRIBE_SCHEDULER_MODEL_RUNNER_H

#include "decode/steering/phrase_list.h"
#include "transcribe/scheduler/placement.h"
#include "transcribe/scheduler/stages.h"

typedef struct {
    const Model *original;
    const Model *model; /* the same, or `placed` */
    Model placed;       /* with a copy of its network in the device's memory */
    Placement placement;
    Batch batch;
    Prober prober;
    PhraseList *phrase_lists;
    int lane_count;
    Lane lanes[];
} ModelRunner;

/* Borrows the context. `slots` may be 0, to suit the model. */
ModelRunner *model_runner_create(const Model *model, Context *context, int slots, Error *error);

/* Accepts NULL. */
void model_runner_free(ModelRunner *runner);

/* NULL if all are taken. */
Lane *model_runner_free_lane(ModelRunner *runner);

#endif
