/* FastConformer's subsampling (Rekesh et al., 2023): a convolution over time and frequency, then
 * depthwise separable ones, each with a stride of 2. Its values reach thousands, so it stays in
 * floats. */
#ifndef ASR_MODELS_LAYERS_SEPARABLE_STEM_H
#define ASR_MODELS_LAYERS_SEPARABLE_STEM_H

#include "models/layers/transformer.h"

void separable_stem_declare(Transformer *model);

/* mel[frames][mel_bins] to [positions][width]. Replaces `sequences` with those of the result. */
Tensor separable_stem_run(Context *context, const Transformer *model, Tensor mel,
                          Sequences *sequences);

#endif
