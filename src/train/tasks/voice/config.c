#include "train/tasks/voice/config.h"

#include <limits.h>

#include "train/tasks/ini_file.h"
#include "train/tasks/key_table.h"

#define KEYS_OF VoiceTraining
#define SIZE(name, least, most, help) WHOLE(#name, shape.name, least, most, help),

/* The defaults are in models/voice/presets/voice.ini. */
static const Option keys[] = {
    CHOICE("design", shape.design, VOICE_DESIGNS, "whether the decoder writes every frame at once"),
    VOICE_SIZES(SIZE) /* each ends in a comma */
    REAL("longest_seconds", longest_seconds, 1, 120, "of a training utterance"),

    REAL("dropout", objective.dropout, 0, 0.9, "the chance that a value in the encoder is dropped"),
    REAL("decoder_dropout", objective.decoder_dropout, 0, 0.9, "the same in the decoder"),
    REAL("letter_share", letter_share, 0, 1,
         "of the lexicon's words that are learned from their letters, as other words will be read"),
    WHOLE("prior_updates", objective.prior_updates, 0, INT_MAX,
          "over which alignment's pull to the diagonal fades"),
    CHOICE("guide", objective.guide, "none|diagonal|path",
           "where attention to the text is drawn to"),
    REAL("guide_weight", objective.guide_weight, 0, 1000, "of the guide's penalty"),
    REAL("guide_width", objective.guide_width, 0.001, 10, "sigma, as a share of the text"),

    WHOLE("epochs", loop.epochs, 0, MAX_EPOCHS,
          "passes over the training data; 0 to follow `updates`"),
    WHOLE("updates", loop.updates, 1, INT_MAX,
          "with epochs at 0, about this many, in up to 200 epochs"),
    WHOLE("seed", loop.seed, 0, INT_MAX, "for weights, order and dropout"),
    REAL("batch_seconds", batch_seconds, 0.1, 3600, "audio in a batch, on average"),
    OPTIMIZER_KEYS,
    WHOLE("patience", loop.patience, 0, MAX_EPOCHS,
          "stop after this many epochs with no better spectra; 0 for never"),
    WHOLE("valid_every", loop.valid_every, 1, MAX_EPOCHS,
          "epochs between validations, until the last `average`"),
    REAL("checkpoint_minutes", loop.checkpoint_minutes, 0, 1440,
         "between checkpoints within an epoch"),
};

const OptionTable voice_training_table = {keys, COUNT_OF(keys), sizeof(VoiceTraining)};

static bool complete(void *values, Error *error)
{
    VoiceTraining *config = values;
    config->loop.adam.epsilon = ADAM_EPSILON;
    return voice_shape_check(&config->shape, error);
}

static const char *key_needs(const Option *key, const void *values)
{
    const VoiceTraining *config = values;
    bool parallel = config->shape.design == DESIGN_PARALLEL;
    int guide = config->objective.guide;
    const KeyRule rules[] = {
        {"frames_per_step guide guide_weight guide_width", !parallel, "design=autoregressive"},
        {"guide_weight", guide != VOICE_GUIDE_NONE, "guide=diagonal or path"},
        {"guide_width", guide == VOICE_GUIDE_DIAGONAL, "guide=diagonal"},
        {"prior_updates", parallel || guide == VOICE_GUIDE_PATH, "design=parallel or guide=path"},
        {"updates", !config->loop.epochs, "epochs=0"},
    };
    return key_rules_apply(rules, COUNT_OF(rules), key, config);
}

static const ConfigSchema schema = {&voice_training_table, voice_presets, complete, key_needs,
                                    NULL};

bool voice_training_is_named(const char *source)
{
    return config_is_of(&schema, source, "design");
}

bool voice_training_load(VoiceTraining *config, const char *source, char *const *overrides,
                         int count, Error *error)
{
    return config_load(&schema, config, source, overrides, count, error);
}
