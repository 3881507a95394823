/* Conformer blocks (Gulati et al., 2020): half a feed-forward layer on each side of attention with
 * relative positions and a convolution module. */
#ifndef ASR_MODELS_LAYERS_CONFORMER_H
#define ASR_MODELS_LAYERS_CONFORMER_H

#include "models/layers/transformer.h"

void conformer_declare(Transformer *model);

/* What the blocks share, for a batch of sequences. */
typedef struct {
    Sequences sequences;
    Tensor distances; /* their sinusoids */
} ConformerPass;

ConformerPass conformer_start(Context *context, const Transformer *model, Sequences sequences);

/* [positions][width] to the same. */
Tensor conformer_block(Context *context, const Transformer *model, ConformerPass pass, int index,
                       Tensor x);

#endif
