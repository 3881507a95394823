/* The models behind one name. With auto, each use has the best that can be had. A model that is
 * named is the main one, and one that writes only some languages gets the help of others. They are
 * opened when first needed, and threads may share a set. */
#ifndef ASR_MODELS_REGISTRY_MODEL_SET_H
#define ASR_MODELS_REGISTRY_MODEL_SET_H

#include "decode/model.h"

typedef enum {
    USE_MAIN,
    USE_OTHER_LANGUAGES, /* than the main one's, and options that only Whisper has */
    USE_TRANSLATION,
    USE_QUICK, /* identifies languages, and keeps up with live audio */
    USE_COUNT
} ModelUse;

typedef struct ModelSet ModelSet;

typedef struct {
    bool quantized;
    bool packed; /* in int8; else the device rounds the floats in its own way */
} ModelPrecision;

/* Opens its first model: the one that is named or, for auto, the quickest. */
ModelSet *model_set_open(const char *name, ModelPrecision precision, Reporter reporter,
                         Error *error);

/* Accepts NULL. */
void model_set_free(ModelSet *set);

const Model *model_set_first(const ModelSet *set);
bool model_set_is_auto(const ModelSet *set);

/* May download, and says so first. It falls back on the best at hand, and says that too. */
const Model *model_set_get(ModelSet *set, ModelUse use, Reporter reporter, Error *error);

/* Gives every use the best model that is in the cache, so that model_set_get has nothing left to
 * download or pack. It fails only if it is cancelled. */
bool model_set_preload(ModelSet *set, Reporter reporter, Error *error);

/* Whether the main model is the one for a language, which is told without opening it. */
bool model_set_prefers_main(const ModelSet *set, const char *code);

/* Adds auto's first choices to a description. */
bool model_set_describe(const ModelSet *set, json_t *facts);

/* Fetches what auto needs for the main model's languages, and returns that one's folder. */
char *model_set_pull_auto(Reporter reporter, Error *error);

#endif
