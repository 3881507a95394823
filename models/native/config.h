/* The config.json of a model that `asr train` made. docs/models.md lists its keys. */
#ifndef ASR_MODELS_NATIVE_CONFIG_H
#define ASR_MODELS_NATIVE_CONFIG_H

#include "base/json.h"
#include "models/layers/transformer.h"

#define NATIVE_MODEL_TYPE "asr-transformer"

enum { NATIVE_FORMAT_VERSION = 1 };

typedef struct {
    TransformerConfig network;
    double ctc_weight;      /* in joint decoding */
    double longest_seconds; /* of a window, which the encoder's positions bound too */
    char *language;         /* may be NULL */
    bool translates;        /* it writes another language than it hears */
    double length_scale;    /* of a predicted length; 0 means 1 */
} NativeConfig;

/* Refuses an impossible shape, with a message that begins with its key. */
bool native_config_check(const NativeConfig *config, Error *error);

/* Replaces FOLDER/config.json. */
bool native_config_write(const NativeConfig *config, const char *folder, Error *error);

/* Reads and checks FOLDER/config.json. After success, the caller frees `config->language`. */
bool native_config_read(const char *folder, NativeConfig *config, Error *error);

/* The same for its content. Errors leave the file's name to the caller. */
bool native_config_parse(const json_t *object, NativeConfig *config, Error *error);

#endif
