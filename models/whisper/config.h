/* Reads and checks the JSON files of a Whisper folder. Errors leave the file's name to the caller.
 */
#ifndef ASR_MODELS_WHISPER_CONFIG_H
#define ASR_MODELS_WHISPER_CONFIG_H

#include "base/json.h"
#include "models/model.h"

#define GENERATION_CONFIG "generation_config.json"

/* What a fine-tuning adds to that file. */
#define UNLISTED_LANGUAGE_KEY "asr_language"
#define SHORT_CONTEXT_KEY "asr_short_context"

/* From config.json. */
bool whisper_read_shape(const json_t *config, TransformerConfig *shape, Error *error);

/* From generation_config.json, or from config.json in a folder that has none: the languages,
 * suppressed tokens and alignment heads of a model whose shape and special tokens are known. They
 * replace any that were read before. */
bool whisper_read_generation(const json_t *generation, Model *model, Error *error);

#endif
