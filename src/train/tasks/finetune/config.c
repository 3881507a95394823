#include "train/tasks/finetune/config.h"

#include <math.h>
#include <string.h>

#include "decode/finetuning.h"
#include "frontend/features/log_mel.h"
#include "models/weights/adapter.h"
#include "train/loop/keys.h"
#include "train/tasks/finetune/choice.h"
#include "train/tasks/finetune/defaults.h"
#include "train/tasks/recognition/idle_keys.h"

/* The keys that training from scratch has too, with their defaults here. */
static const struct {
    const char *name, *value, *help; /* `help` is NULL where it is the same */
} shared_keys[] = {
    {"epochs", "0", "passes over the training data; 0 to suit the model and the data"},
    {"seed", "1", "for adapters, order, augmentation and dropout"},
    {"batch_seconds", "0", "audio in a batch; 0 to suit the model and the data"},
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
    {"speed", "0.1", "of change in speed, either way; for Parakeet 0 unless it is given"},
    {"frequency_masks", "2", "on each utterance; for Parakeet 0 unless it is given"},
    {"frequency_mask_width", "10", NULL},
    {"time_masks_per_second", "0.5", "of speech; for Parakeet 0 unless it is given"},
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
    {{"minutes", 0, "X", "0", "that the run may take, which shortens it to fit; 0 for no limit"},
     FIELD(OPTION_REAL, minutes),
     .most = 1e6},
    {{"epoch_share", 0, "X", "1", "of the training data that each epoch draws"},
     FIELD(OPTION_REAL, epoch_share),
     .least = 0.001,
     .most = 1},
    {{"layers", 0, "N", "0", "the encoder's last blocks, which learn; 0 to suit the model"},
     FIELD(OPTION_INT, layers),
     .most = 1000},
    {{"embedding_share", 0, "X", "0.05", "of the learning rate, for the tokens' embeddings"},
     FIELD(OPTION_REAL, embedding_share),
     .most = 1},
    {{"keep_worse", 0, NULL, "false", "keep the best epoch even if the original does better"},
     FIELD(OPTION_SWITCH, keep_worse)},
    {{"lora_rank", 0, "N", "0", "of each adapter; 0 to suit the model"},
     FIELD(OPTION_INT, lora_rank),
     .most = MAX_ADAPTER_RANK},
    {{"lora_alpha", 0, "X", "0", "over the rank, scales an adapter; 0 to suit the model"},
     FIELD(OPTION_REAL, lora_alpha),
     .most = 1e5},
    {{"precision", 0, "int8|f32", "int8",
      "of frozen matrices, and of the products in linear layers"},
     FIELD(OPTION_CHOICE, precision)},
    {{"recompute", 0, "auto|always|never", "auto",
      "run the encoder twice to save memory; auto where that takes much"},
     FIELD(OPTION_CHOICE, recompute)},
};

/* A translation is always decoded with timestamps. Its recipe was tuned with the other two. */
static char *const for_translation[] = {"timestamp_share=0.9", "speed=0.05", "embedding_share=1"};

/* The original must get the same audio and round as its copy does, and short windows are the point.
 */
static char *const for_short_context[] = {
    "epochs=1",          "keep_worse=true",         "batch_seconds=15",
    "single_share=0.9",  "timestamp_share=0.25",    "prompt_share=0.1",
    "frequency_masks=0", "time_masks_per_second=0", "speed=0",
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
        if (key->offset == offsetof(TrainConfig, loader.batch_seconds)) next->least = 0;
    }
    memcpy(next, own_keys, sizeof own_keys);
    keys->table = (OptionTable){keys->options, COUNT_OF(shared_keys) + COUNT_OF(own_keys),
                                sizeof(FinetuneConfig)};
}

typedef struct {
    FinetuneConfig config;
    const FinetuneRequest *request;
    bool lora;
} Asked;

static const char *key_needs(const Option *key, const void *user)
{
    const Asked *asked = user;
    const TrainConfig *common = &asked->config.common;
    const KeyRule rules[] = {
        {"lora_rank lora_alpha", asked->lora, "--lora"},
        {"embedding_share", !asked->lora, "a model that is named, and no --lora"},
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
        !config_override(table, config, overrides, count, error))
        return false;
    config->overrides = overrides;
    config->override_count = count;
    Asked asked = {*config, request, request->lora || choice_is_open(request, config)};
    if (!idle_keys_check(table, &asked, key_needs, overrides, count, error)) return false;
    if (config->minutes > 0 &&
        (finetune_key_given(config, "epochs") || finetune_key_given(config, "epoch_share")))
        return FAIL(error, ASR_ERROR_USAGE,
                    "minutes chooses epochs and epoch_share; leave it out, or else those");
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

bool finetune_key_given(const FinetuneConfig *config, const char *name)
{
    size_t length = strlen(name);
    for (int i = 0; i < config->override_count; i++) {
        const char *word = config->overrides[i];
        if (strncmp(word, name, length) == 0 && word[length] == '=') return true;
    }
    return false;
}

const char *finetune_window_key(const FinetuneConfig *config)
{
    static const char *const names[] = {"pause",
                                        "single_share",
                                        "timestamp_share",
                                        "prompt_share",
                                        "silence_share",
                                        "label_smoothing",
                                        "scheduled_sampling",
                                        "guide_weight",
                                        "guide_diagonal_width"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (finetune_key_given(config, names[i])) return names[i];
    }
    bool searches = finetune_key_given(config, "valid_beam") && config->common.valid_beam > 1;
    return searches ? "valid_beam" : NULL;
}

/* Unlike the rest, it changes no weight. */
static bool is_part_of_run(const Option *key)
{
    return strcmp(key->info.name, "checkpoint_minutes") != 0;
}

json_t *finetune_given_keys(const FinetuneConfig *config)
{
    FinetuneKeys keys;
    finetune_keys(&keys);
    Buffer names = {0};
    for (const Option *key = keys.options; key < keys.options + keys.table.count; key++) {
        if (is_part_of_run(key) && finetune_key_given(config, key->info.name))
            buffer_printf(&names, "%s%s", names.size ? "," : "", key->info.name);
    }
    json_t *text = names.failed ? NULL : json_string(names.size ? names.data : "none");
    buffer_free(&names);
    return text;
}

/* Those may have followed a clock, or data that has been corrected since. A value that is not
 * valid stays unset, and the run is then refused as another. */
static void take_stored(FinetuneConfig *config, const json_t *stored)
{
    FinetuneKeys keys;
    finetune_keys(&keys);
    for (const Option *key = keys.options; key < keys.options + keys.table.count; key++) {
        const char *value = json_string_value(json_object_get(stored, key->info.name));
        if (value && is_part_of_run(key) && !finetune_key_given(config, key->info.name))
            options_set(&keys.table, config, key->info.name, value, &(Error){0});
    }
}

static void complete_packing(FinetuneConfig *config, const Model *model)
{
    enum { SMALL_WIDTH = 768 };
    const TransformerConfig *network = &model->network->config;
    PackingSettings *packing = &config->packing;
    if (learns_windows(model)) {
        packing->window_tokens = MIN(network->decoder.positions / 2, MAX_EARLIER_TOKENS + 1) - 1;
        if (config->recompute == RECOMPUTE_AUTO)
            config->recompute = network->width >= SMALL_WIDTH ? RECOMPUTE_ALWAYS : RECOMPUTE_NEVER;
    } else {
        *packing = (PackingSettings){.single = 1, .replay = packing->replay};
        config->common.objective.label_smoothing = 0;
        config->common.valid_beam = 1;
    }
    packing->window_samples = (size_t)model->window_frames * MEL_HOP;
    packing->batch_seconds = config->common.loader.batch_seconds;
    packing->speed = config->common.loader.speed;
    packing->seed = (uint64_t)config->common.loop.seed;
}

bool finetune_config_complete(FinetuneConfig *config, const FinetuneRequest *request,
                              const Model *model, double minutes, const json_t *stored,
                              Error *error)
{
    const char *idle = request->short_context ? "--short-context" : finetune_window_key(config);
    if (idle && !learns_windows(model))
        return FAIL(error, ASR_ERROR_USAGE, "%s has no effect with %s; leave it out", idle,
                    model->family->finetuning->name);
    int blocks = model->network->config.encoder.layers;
    if (config->layers > blocks)
        return FAIL(error, ASR_ERROR_USAGE, "layers: the model's encoder has only %d", blocks);
    /* A run that has no word on them trains every block, and its embeddings at the full rate. */
    if (stored && !config->layers) config->layers = blocks;
    if (stored && !finetune_key_given(config, "embedding_share")) config->embedding_share = 1;
    defaults_suit(config, request, model, minutes);
    take_stored(config, stored);
    config->layers = config->layers ? MIN(config->layers, blocks) : blocks;
    config->common.loop.adam.epsilon = ADAM_EPSILON;
    complete_packing(config, model);
    return true;
}
