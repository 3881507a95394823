/* Whisper always takes 30 seconds, so a short clip is mostly padding. Without any, a stock model
 * repeats itself. But positions in the padding are much alike, so a sample of them serves if
 * attention counts each for all that it stands for. */
#ifndef ASR_MODELS_LAYERS_PADDING_H
#define ASR_MODELS_LAYERS_PADDING_H

#include "models/layers/transformer.h"

typedef enum {
    PADDING_FULL,
    PADDING_SAMPLED,
    PADDING_NONE, /* but for a margin, in a model that was trained to do without */
} PaddingKind;

typedef struct {
    int frames; /* that the encoder is given, with their padding */
    SampledKeys sampled;
} Padding;

/* For so many frames of audio. A window that is nearly full is padded in full. */
Padding padding_plan(const TransformerConfig *config, PaddingKind kind, int frames);

/* Adds the sampled padding to the stem's output, and gives each row its position in the window.
 * `sampled` has one item for each sequence, or is NULL. Replaces `sequences`. */
Tensor padding_expand(Context *context, const TransformerConfig *config, Tensor x,
                      const SampledKeys *sampled, Sequences *sequences, int32_t **positions);

#endif
