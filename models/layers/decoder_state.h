/* What the decoder keeps about one window: the audio's keys and values, held once for all beams,
 * and a cache whose entries are only ever appended. Reordering beams rewrites an index. */
#ifndef ASR_MODELS_LAYERS_DECODER_STATE_H
#define ASR_MODELS_LAYERS_DECODER_STATE_H

#include "models/layers/transformer.h"

typedef struct {
    Device *device;
    void *storage; /* reserved for the worst case, and committed as it fills */
    size_t size;
    CrossKv *cross_kvs; /* of each layer, like `caches` */
    KvCache *caches;
    int entries, capacity;
    int layers, positions;
    int32_t *histories, *spare_histories; /* [MAX_HYPOTHESES][positions] */
} DecoderState;

/* The memory that a window takes once its cache holds `entries` tokens. */
size_t decoder_state_size(const Device *device, const TransformerConfig *config, bool quantized,
                          int entries);

/* `capacity` is the most tokens fed between two rewinds. Call decoder_state_free even on failure.
 */
bool decoder_state_init(DecoderState *state, Device *device, const TransformerConfig *config,
                        bool quantized, int capacity, Error *error);
void decoder_state_free(DecoderState *state);

/* Gives the memories a length, of up to the encoder's positions, before they are stored. */
void decoder_state_resize(DecoderState *state, int length, SampledKeys sampled);

/* Forgets the text, and keeps the audio. */
void decoder_state_rewind(DecoderState *state);

/* Makes room for a hypothesis's token at `position`. The view lasts until the next reorder. */
CacheView decoder_state_append(DecoderState *state, int hypothesis, int position);

/* Hypothesis i continues the first `length` positions of what was hypothesis `parents[i]`. */
void decoder_state_reorder(DecoderState *state, const int *parents, int count, int length);

#endif
