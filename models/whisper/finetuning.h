/* How a Whisper is fine-tuned. */
#ifndef ASR_MODELS_WHISPER_FINETUNING_H
#define ASR_MODELS_WHISPER_FINETUNING_H

#include "decode/finetuning.h"

extern const Finetuning whisper_finetuning;

#endif
