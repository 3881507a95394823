/* What a fine-tuning is asked for. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_CONFIG_H
#define ASR_TRAIN_TASKS_FINETUNE_CONFIG_H

#include "data/corpus/packing.h"
#include "decode/model.h"
#include "train/tasks/recognition/config.h"
#include "train/tasks/request.h"

typedef struct {
    TrainRequest common;         /* `init` is the model to adapt */
    char *replay;                /* a manifest, or NULL */
    char *freeze, *lora_modules; /* names with commas between them, or NULL */
    bool lora, short_context, accept_changes, show_example;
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
    int layers, lora_rank, recompute, precision;
    double lora_alpha, minutes, epoch_share;
    bool keep_worse;
    char *const *overrides; /* borrowed */
    int override_count;
    /* AdamW moves a token that the texts lack as fast as any other, always away from being written.
     * At the full rate a model soon loses the words that it was not taught. */
    double embedding_share;
} FinetuneConfig;

typedef struct {
    Option options[TRAIN_MAX_KEYS];
    OptionTable table; /* which points at them */
} FinetuneKeys;

void finetune_keys(FinetuneKeys *keys);

/* The defaults that suit the request, then words of the form KEY=VALUE. */
bool finetune_config_load(FinetuneConfig *config, const FinetuneRequest *request,
                          char *const *overrides, int count, Error *error);

/* Whether the user has set it. */
bool finetune_key_given(const FinetuneConfig *config, const char *name);

/* One that the user has set, and that acts only on a model that learns windows; or NULL. */
const char *finetune_window_key(const FinetuneConfig *config);

/* Fills in what depends on the model and the minutes of training speech. A run that resumes takes
 * that from its `stored` settings, which are otherwise NULL. */
bool finetune_config_complete(FinetuneConfig *config, const FinetuneRequest *request,
                              const Model *model, double minutes, const json_t *stored,
                              Error *error);

/* The names of the keys that the user has set, for the run's identity. */
json_t *finetune_given_keys(const FinetuneConfig *config);

#endif
