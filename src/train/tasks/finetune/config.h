/* What a fine-tuning is asked for. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_CONFIG_H
#define ASR_TRAIN_TASKS_FINETUNE_CONFIG_H

#include "data/corpus/packing.h"
#include "train/tasks/recognition/config.h"
#include "train/tasks/request.h"

typedef struct {
    TrainRequest common;         /* `init` is the model to adapt */
    char *replay;                /* a manifest, or NULL */
    char *freeze, *lora_modules; /* names with commas between them, or NULL */
    bool lora, short_context;
} FinetuneRequest;

/* Windows are learned one at a time, so a smaller batch would save no memory. */
static inline DeviceChoice finetune_device(const FinetuneRequest *request)
{
    return request_device(&request->common, "set recompute=always, or use --lora or --freeze");
}

enum { RECOMPUTE_AUTO, RECOMPUTE_ALWAYS, RECOMPUTE_NEVER };

typedef struct {
    TrainConfig common; /* first, so that the keys that it shares with training have one offset */
    PackingSettings packing; /* the fields that have keys */
    int lora_rank, recompute, precision;
    double lora_alpha;
} FinetuneConfig;

typedef struct {
    Option options[TRAIN_MAX_KEYS];
    OptionTable table; /* which points at them */
} FinetuneKeys;

void finetune_keys(FinetuneKeys *keys);

/* The defaults that suit the request, then words of the form KEY=VALUE. */
bool finetune_config_load(FinetuneConfig *config, const FinetuneRequest *request,
                          char *const *overrides, int count, Error *error);

/* Fills in what depends on the model. */
void finetune_config_complete(FinetuneConfig *config, const FinetuneRequest *request,
                              const TransformerConfig *network);

#endif
