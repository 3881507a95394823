/* Reads the JSON files of a Whisper folder, and checks those that describe its network and its
 * features. */
#ifndef ASR_MODELS_WHISPER_CONFIG_H
#define ASR_MODELS_WHISPER_CONFIG_H

#include "base/json.h"
#include "decode/model.h"

#define GENERATION_CONFIG "generation_config.json"
#define PREPROCESSOR_CONFIG "preprocessor_config.json"

/* What a fine-tuning adds to the first. */
#define UNLISTED_LANGUAGE_KEY "asr_language"
#define SCRIPT_KEY "asr_script"
#define SHORT_CONTEXT_KEY "asr_short_context"

typedef struct {
    json_t *config;
    json_t *generation; /* an adapter's, else the model's; an older model's config.json */
    const char *generation_folder, *generation_file;
} WhisperConfigs;

/* It borrows `config`, the content of config.json, and the folders' names. Release `generation`. */
bool whisper_read_configs(WhisperConfigs *configs, const ModelSource *source, json_t *config,
                          Error *error);

/* Passes `ok` on, after naming the file of the generation settings in a failure. */
static inline bool in_generation_file(const WhisperConfigs *configs, bool ok, Error *error)
{
    return in_model_file(configs->generation_folder, configs->generation_file, ok, error);
}

/* From config.json, whose name is left to the caller. */
bool whisper_read_shape(const json_t *config, TransformerConfig *shape, Error *error);

/* Refuses a preprocessor_config.json that asks for other features than Whisper's. */
bool whisper_check_features(const char *folder, Error *error);

#endif
