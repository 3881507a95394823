/* What each decoder layer sees of the encoder, where that is more than its last layer. */
#ifndef ASR_MODELS_LAYERS_VIEWS_H
#define ASR_MODELS_LAYERS_VIEWS_H

#include "models/layers/transformer.h"

/* For the encoder: room for Encoding.earlier, or NULL if the model has no views. */
Tensor *views_reserve(Context *context, const TransformerConfig *config, int rows);

/* Offers what the encoder has after so many blocks. */
void views_keep(Context *context, const TransformerConfig *config, int blocks, Tensor x,
                Tensor *earlier);

/* Of a decoder that writes at once: how many tokens the encoder's positions hold. */
typedef struct {
    Tensor energies;
    const float *totals; /* of each sequence; NULL after an error */
} TokenCount;

/* Where CTC has put the tokens of each sequence, unless a sequence's spans are empty. */
typedef struct {
    const CtcSpan *spans; /* optional */
    Sequences texts;
} KnownPlaces;

/* A tensor for each decoder layer, or NULL if all take the encoder's states as they are.
 *
 * A view is added through a norm whose gain starts at 0, so a warm start loses nothing. A decoder
 * that writes at once has no earlier tokens to tell it where it is, so each position also carries
 * the sinusoids of the number of the token that it holds, by the length predictor's count or, in
 * Mask-CTC, by the known places. */
const Tensor *views_make(Context *context, const Transformer *model, Encoding encoding,
                         KnownPlaces places, TokenCount *count);

#endif
