#include "train/tasks/finetune/config.h"

#include <math.h>
#include <string.h>

#include "decode/model.h"
#include "frontend/features/log_mel.h"
#include "models/weights/adapter.h"
#include "train/loop/keys.h"
#include "train/tasks/recognition/idle_keys.h"

/* The keys that training from scratch has too, with their defaults here. */
static const struct {
    const char *name, *value, *help; /* `help` is NULL where it is the same */
} shared_keys[] = {
    {"epochs", "6", "passes over the training data"},
    {"seed", "1", "for adapters, order, augmentation and dropout"},
    {"batch_seconds", "40", NULL},
    {"accumulate", "1", NULL},
    {"learning_rate", "0", "AdamW's, at its peak; 0 to suit the model and the method"},
    {"warmup", "40", NULL},
    {"decay", "linear", NULL},
    {"beta1", "0.9", NULL},
    {"beta2", "0.98", NULL},
    {"weight_decay", "0.01", NULL},
    {"clip", "1", NULL},
    {"average", "1", NULL},
    {"patience", "0", NULL},
    {"valid_beam", "5", NULL},
    {"valid_every", "1", NULL},
    {"checkpoint_minutes", "5", NULL},
    {"dropout", "0", NULL},
    {"label_smoothing", "0.05", NULL},
    {"scheduled_sampling", "0", NULL},
    {"guide_weight", "0", "of the penalty on alignment heads that stray from a token's utterance"},
    {"guide_diagonal_width", "0.4", "sigma, as a share of the utterance"},
    {"speed", "0.05", NULL},
    {"frequency_masks", "2", NULL},
    {"frequency_mask_width", "10", NULL},
    {"time_masks_per_second", "0.5", NULL},
    {"time_mask_width", "10", NULL},
};

#define FIELD(kind, name) .type = (kind), .offset = offsetof(FinetuneConfig, name)

static const Option own_keys[] = {
    {{"pause", 0, "X", "0.4", "the longest before a packed utterance, in seconds"},
     FIELD(OPTION_REAL, packing.pause),
     .most = 1},
    {{"single_share", 0, "X", "0.5", "of windows that hold one utterance"},
     FIELD(OPTION_REAL, packing.single),
     .most = 1},
    {{"timestamp_share", 0, "X", "0.5", "of windows with timestamps"},
     FIELD(OPTION_REAL, packing.timed),
     .most = 1},
    {{"prompt_share", 0, "X", "0.3", "of windows prompted with earlier text"},
     FIELD(OPTION_REAL, packing.prompted),
     .most = 1},
    {{"silence_share", 0, "X", "0.04", "windows without speech, for each with it"},
     FIELD(OPTION_REAL, packing.silent),
     .most = 1},
    {{"replay_share", 0, "X", "0.25", "seconds of --replay for each of --train"},
     FIELD(OPTION_REAL, packing.replay),
     .most = 100},
    {{"lora_rank", 0, "N", "32", "of each adapter"},
     FIELD(OPTION_INT, lora_rank),
     .least = 1,
     .most = MAX_ADAPTER_RANK},
    {{"lora_alpha", 0, "X", "64", "over the rank, scales an adapter"},
     FIELD(OPTION_REAL, lora_alpha),
     .least = 0.001,
     .most = 1e5},
    {{"precision", 0, "int8|f32", "int8", "of the products in linear layers; the weights stay f32"},
     FIELD(OPTION_CHOICE, precision)},
    {{"recompute", 0, "auto|always|never", "auto",
      "run the encoder twice to save memory; auto from small up"},
     FIELD(OPTION_CHOICE, recompute)},
};

/* A translation is always decoded with timestamps. */
static char *const for_translation[] = {"timestamp_share=0.9"};

/* The original must get the same audio and round as its copy does, and short windows are the point.
 */
static char *const for_short_context[] = {
    "epochs=1",         "batch_seconds=15",  "single_share=0.9",        "timestamp_share=0.25",
    "prompt_share=0.1", "frequency_masks=0", "time_masks_per_second=0", "speed=0",
    "precision=f32"};

void finetune_keys(FinetuneKeys *keys)
{
    Option *next = keys->options;
    for (size_t i = 0; i < COUNT_OF(shared_keys); i++, next++) {
        const Option *key = train_config_table.options;
        while (strcmp(key->info.name, shared_keys[i].name) != 0) key++;
        *next = *key;
        next->info.preset = shared_keys[i].value;
        if (shared_keys[i].help) next->info.help = shared_keys[i].help;
        if (key->offset == offsetof(TrainConfig, loop.epochs)) next->least = 1;
    }
    memcpy(next, own_keys, sizeof own_keys);
    keys->table = (OptionTable){keys->options, COUNT_OF(shared_keys) + COUNT_OF(own_keys),
                                sizeof(FinetuneConfig)};
}

typedef struct {
    FinetuneConfig config;
    const FinetuneRequest *request;
} Asked;

static const char *key_needs(const Option *key, const void *user)
{
    const Asked *asked = user;
    const TrainConfig *common = &asked->config.common;
    const KeyRule rules[] = {
        {"lora_rank lora_alpha", asked->request->lora, "--lora"},
        {"replay_share", asked->request->replay, "--replay"},
        {"guide_diagonal_width", common->objective.guide_weight > 0, "guide_weight above 0"},
        {"frequency_mask_width", common->loader.frequency_masks > 0, "frequency_masks above 0"},
        {"time_mask_width", common->loader.time_masks_per_second > 0,
         "time_masks_per_second above 0"},
    };
    return key_rules_apply(rules, COUNT_OF(rules), key, &asked->config);
}

bool finetune_config_load(FinetuneConfig *config, const FinetuneRequest *request,
                          char *const *overrides, int count, Error *error)
{
    FinetuneKeys keys;
    finetune_keys(&keys);
    const OptionTable *table = &keys.table;
    bool translate = request->common.task == TASK_TRANSLATE;
    if (!options_init(table, config, error) ||
        !config_override(table, config, for_translation, translate ? COUNT_OF(for_translation) : 0,
                         error) ||
        !config_override(table, config, for_short_context,
                         request->short_context ? COUNT_OF(for_short_context) : 0, error) ||
        !config_override(table, config, overrides, count, error) ||
        !idle_keys_check(table, &(Asked){*config, request}, key_needs, overrides, count, error))
        return false;
    const Objective *objective = &config->common.objective;
    if (objective->guide_weight > 0 && translate)
        return FAIL(
            error, ASR_ERROR_USAGE,
            "guide_weight: a translation does not follow the order of the speech; leave it out");
    if (request->short_context &&
        (request->replay || objective->guide_weight > 0 || objective->sampling > 0)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "--short-context learns from the model itself, so it takes no --replay, "
                    "guide_weight or scheduled_sampling");
    }
    return request->lora || !request->lora_modules ||
           FAIL(error, ASR_ERROR_USAGE, "--lora-modules needs --lora");
}

/* Wider models take smaller steps. Copying itself, a model must move less than to learn a language.
 */
static double usual_learning_rate(const FinetuneRequest *request, int width)
{
    enum { TINY_WIDTH = 384 };
    double rate = request->lora ? 1e-3 : 1.5e-4 * pow(fmin(1, (double)TINY_WIDTH / width), 2);
    return request->short_context ? rate / 4 : rate;
}

void finetune_config_complete(FinetuneConfig *config, const FinetuneRequest *request,
                              const TransformerConfig *network)
{
    enum { SMALL_WIDTH = 768 };
    TrainConfig *common = &config->common;
    AdamSettings *adam = &common->loop.adam;
    adam->epsilon = ADAM_EPSILON;
    if (adam->learning_rate == 0)
        adam->learning_rate = usual_learning_rate(request, network->width);
    if (config->recompute == RECOMPUTE_AUTO)
        config->recompute = network->width >= SMALL_WIDTH ? RECOMPUTE_ALWAYS : RECOMPUTE_NEVER;
    config->packing.window_samples = (size_t)network->encoder.positions * STEM_STRIDE * MEL_HOP;
    config->packing.window_tokens = MIN(network->decoder.positions / 2, MAX_EARLIER_TOKENS + 1) - 1;
    config->packing.batch_seconds = common->loader.batch_seconds;
    config->packing.speed = common->loader.speed;
    config->packing.seed = (uint64_t)common->loop.seed;
}
