/* Whisper: a configuration of the Transformer, with special tokens and rules for them. */
#ifndef ASR_MODELS_WHISPER_WHISPER_H
#define ASR_MODELS_WHISPER_WHISPER_H

#include "models/model.h"

extern const Family whisper_family;

/* Whether its weights are those of large-v3-turbo, in any precision. */
bool whisper_is_published_turbo(const Model *model, const WeightFiles *files);

#endif
