/* The model that a fine-tuning starts from, and the data, made ready for each other. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_INPUTS_H
#define ASR_TRAIN_TASKS_FINETUNE_INPUTS_H

#include "train/tasks/finetune/config.h"
#include "train/tasks/finetune/row_languages.h"
#include "train/tasks/splits.h"

/* Must not move once it is open. */
typedef struct {
    const char *name; /* of the model */
    WeightFiles files;
    Model original; /* at the default precision */
    Splits splits;
    Corpus replay, crops; /* either may be empty */
    PackingSource train, valid, replayed;
    TunedLanguage language;
} FinetuneInputs;

/* Refuses a model that cannot be fine-tuned. Call finetune_inputs_close even if this fails. */
bool finetune_inputs_open_model(FinetuneInputs *inputs, const FinetuneRequest *request,
                                Progress progress, Error *error);

/* After that. Completes the configuration. */
bool finetune_inputs_open_data(FinetuneInputs *inputs, const FinetuneRequest *request,
                               FinetuneConfig *config, const Observer *observer, Error *error);
void finetune_inputs_close(FinetuneInputs *inputs);

bool finetune_inputs_plan(const FinetuneInputs *inputs, const FinetuneConfig *config, int epoch,
                          Packing *packing, Error *error);

#endif
