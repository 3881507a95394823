/* Whisper: a configuration of the Transformer, with special tokens and rules for them. */
#ifndef ASR_MODELS_WHISPER_WHISPER_H
#define ASR_MODELS_WHISPER_WHISPER_H

#include "models/model.h"

extern const Family whisper_family;

/* An adapter's folder may have settings that replace those of its base model. */
bool whisper_reread_generation(Model *model, const char *folder, Error *error);

#endif
