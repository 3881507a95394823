/* Mixes what a pointer would copy into the decoder's logits. */
#ifndef ASR_DECODE_STEERING_COPYING_H
#define ASR_DECODE_STEERING_COPYING_H

#include "models/layers/transformer.h"
#include "search/phrases.h"

/* What one window's hypotheses may copy from. Start from {0}, and free `keys`. */
typedef struct {
    Buffer keys;           /* floats, [items][width] */
    const int32_t *source; /* if it is text */
    int source_count;
    const PhraseTree *phrases; /* otherwise */
} CopySource;

/* One hypothesis's place in that. With {0} it copies nothing. */
typedef struct {
    const CopySource *source;
    int phrase_node;
} CopyPlace;

/* Stores the keys. */
void copy_source_start(CopySource *source, Context *context, const Transformer *model,
                       Tensor encoded);

/* Row i of the logits is from row rows[i] of the states. The result has a column for each stand-in
 * too. */
Tensor copy_mix(Context *context, const Transformer *model, Tensor states, const int32_t *rows,
                const CopyPlace *places, Tensor logits);

#endif
