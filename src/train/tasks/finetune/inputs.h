/* The model that a fine-tuning starts from, and the data, made ready for each other. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_INPUTS_H
#define ASR_TRAIN_TASKS_FINETUNE_INPUTS_H

#include "train/tasks/finetune/config.h"
#include "train/tasks/finetune/row_languages.h"
#include "train/tasks/splits.h"

/* In the output folder. */
#define RUN_ADAPTER "adapter"
#define RUN_HELD_OUT "held-out.txt"

/* Must not move once it is open. */
typedef struct {
    FinetuneRequest request; /* with what auto implies */
    char *name;              /* of the model */
    json_t *stored;          /* the settings of the run that it resumes, or NULL */
    WeightFiles files;
    Model original; /* at the default precision */
    Splits splits;
    Corpus replay, crops; /* either may be empty */
    PackingSource train, valid, replayed;
    TunedLanguage language;
} FinetuneInputs;

/* Refuses a model that cannot be fine-tuned, and completes the configuration. Call
 * finetune_inputs_close even if this fails. */
bool finetune_inputs_open(FinetuneInputs *inputs, const FinetuneRequest *request,
                          FinetuneConfig *config, const Observer *observer, Error *error);
void finetune_inputs_close(FinetuneInputs *inputs);

bool finetune_inputs_plan(const FinetuneInputs *inputs, const FinetuneConfig *config, int epoch,
                          Packing *packing, Error *error);

#endif
