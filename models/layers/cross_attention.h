/* The decoder's cross-attention, of each kind. */
#ifndef ASR_MODELS_LAYERS_CROSS_ATTENTION_H
#define ASR_MODELS_LAYERS_CROSS_ATTENTION_H

#include "models/layers/transformer.h"

/* The heads' results for one decoder layer, before its output projection. */
Tensor cross_attend(Context *context, const Transformer *model, const DecoderInput *input,
                    int index, Tensor x);

#endif
