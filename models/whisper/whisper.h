/* Whisper: a configuration of the Transformer, with special tokens and rules for them. */
#ifndef ASR_MODELS_WHISPER_WHISPER_H
#define ASR_MODELS_WHISPER_WHISPER_H

#include "decode/model.h"

extern const Family whisper_family;

#endif
