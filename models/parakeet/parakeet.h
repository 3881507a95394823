/* NVIDIA's Parakeet, as transformers saves it: a FastConformer under a TDT, an RNN-T or a CTC head.
 */
#ifndef ASR_MODELS_PARAKEET_PARAKEET_H
#define ASR_MODELS_PARAKEET_PARAKEET_H

#include "decode/model.h"

extern const Family parakeet_tdt_family, parakeet_rnnt_family, parakeet_ctc_family;

#endif
