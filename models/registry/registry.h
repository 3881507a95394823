/* The list of families, and opening a model of any of them. */
#ifndef ASR_MODELS_REGISTRY_REGISTRY_H
#define ASR_MODELS_REGISTRY_REGISTRY_H

#include "decode/model.h"

/* The family that a config.json names. */
const Family *model_family_of(const json_t *config, Error *error);

/* The weights of a model's folder, or of an adapter's and its base, which may be downloaded. Call
 * weight_files_close even if this fails. */
bool model_files_open(WeightFiles *files, const char *folder, Progress progress, Error *error);

/* `model` must not move afterwards. Call model_close even if this fails. */
bool model_open(Model *model, const char *folder, bool quantized, Progress progress, Error *error);

/* The same in int8, with weights from elsewhere than the folder. */
bool model_open_with(Model *model, const char *folder, WeightSource source, Error *error);

#endif
