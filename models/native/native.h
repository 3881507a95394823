/* The family of the models that `asr train` makes. */
#ifndef ASR_MODELS_NATIVE_NATIVE_H
#define ASR_MODELS_NATIVE_NATIVE_H

#include "decode/model.h"
#include "models/native/config.h"
#include "models/native/presets.h"

extern const Family native_family;

/* A model in floats around a network and a tokenizer that must outlast it. Call model_close even if
 * this fails. */
bool native_borrow(Model *model, const NativeConfig *config, const Transformer *network,
                   const Tokenizer *tokenizer, Error *error);

#endif
