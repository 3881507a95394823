/* What fine-tuning needs to know of Parakeet. */
#ifndef ASR_MODELS_PARAKEET_FINETUNING_H
#define ASR_MODELS_PARAKEET_FINETUNING_H

#include "decode/finetuning.h"

extern const Finetuning parakeet_finetuning;

#endif
