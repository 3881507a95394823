#include "models/layers/decoder_state.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

static_assert(TRAIL_ENTRIES >= 2 * MAX_HYPOTHESES, "a step must not overwrite its parents' trails");

/* The parts of one layer's storage, in their order, and in bytes. */
typedef struct {
    size_t kv, stop_keys, trails, cache;
} LayerSizes;

static CrossKv describe_cross_kv(const TransformerConfig *config, bool quantized)
{
    return (CrossKv){NULL, config->encoder.positions, config->width, config->decoder.heads,
                     .quantized = quantized};
}

/* A place in the audio, and each head's stop or weights. */
static int trail_size(const TransformerConfig *config)
{
    bool located = config->cross.kind == ATTENTION_LOCATION;
    return 1 + config->decoder.heads * (located ? config->encoder.positions : 1);
}

static LayerSizes layer_sizes(const Device *device, const TransformerConfig *config, bool quantized,
                              int entries)
{
    if (!config->decoder.layers) return (LayerSizes){0};
    CrossKv kv = describe_cross_kv(config, quantized);
    return (LayerSizes){device->table->cross_kv_size(&kv),
                        cross_has_stops(&config->cross) ? sizeof(float) * kv.length * kv.width : 0,
                        roundup(sizeof(float) * TRAIL_ENTRIES * trail_size(config), 64),
                        (quantized ? sizeof(uint16_t) : sizeof(float)) * 2 * config->width *
                            entries};
}

size_t decoder_state_size(const Device *device, const TransformerConfig *config, bool quantized,
                          int entries)
{
    LayerSizes sizes = layer_sizes(device, config, quantized, entries);
    return config->decoder.layers *
           roundup(sizes.kv + sizes.stop_keys + sizes.trails + sizes.cache, 64);
}

bool decoder_state_init(DecoderState *state, Device *device, const TransformerConfig *config,
                        bool quantized, int capacity, Error *error)
{
    int layers = config->decoder.layers;
    *state = (DecoderState){.device = device,
                            .size = decoder_state_size(device, config, quantized, capacity),
                            .capacity = capacity,
                            .layers = layers,
                            .positions = config->decoder.positions};
    state->storage = device->table->reserve(device, state->size);
    state->cross_kvs = allocate(layers, sizeof *state->cross_kvs, error);
    state->caches = allocate(layers, sizeof *state->caches, error);
    state->histories = allocate(state->positions, MAX_HYPOTHESES * sizeof(int32_t), error);
    state->spare_histories = allocate(state->positions, MAX_HYPOTHESES * sizeof(int32_t), error);
    if (!state->storage || !state->cross_kvs || !state->caches || !state->histories ||
        !state->spare_histories) {
        return FAIL_MEMORY(error);
    }
    LayerSizes sizes = layer_sizes(device, config, quantized, capacity);
    for (int i = 0; i < layers; i++) {
        char *layer = (char *)state->storage + state->size / layers * i;
        char *trails = layer + sizes.kv + sizes.stop_keys;
        state->cross_kvs[i] = describe_cross_kv(config, quantized);
        state->cross_kvs[i].data = layer;
        if (sizes.stop_keys) state->cross_kvs[i].stop_keys = (float *)(layer + sizes.kv);
        state->caches[i] = (KvCache){trails + sizes.trails, config->width, quantized,
                                     (float *)trails, trail_size(config)};
    }
    return true;
}

void decoder_state_free(DecoderState *state)
{
    if (state->storage) state->device->table->release(state->device, state->storage, state->size);
    free(state->cross_kvs);
    free(state->caches);
    free(state->histories);
    free(state->spare_histories);
    *state = (DecoderState){0};
}

void decoder_state_resize(DecoderState *state, int length, SampledKeys sampled)
{
    for (int i = 0; i < state->layers; i++) {
        state->cross_kvs[i].length = length;
        state->cross_kvs[i].sampled = sampled;
    }
}

void decoder_state_rewind(DecoderState *state)
{
    state->entries = 0;
}

CacheView decoder_state_append(DecoderState *state, int hypothesis, int position)
{
    assert(state->entries < state->capacity && position < state->positions);
    int32_t *history = state->histories + hypothesis * state->positions;
    history[position] = state->entries++;
    return (CacheView){state->caches, history, position};
}

void decoder_state_reorder(DecoderState *state, const int *parents, int count, int length)
{
    int32_t *before = state->histories, *after = state->spare_histories;
    for (int i = 0; i < count; i++) {
        memcpy(after + i * state->positions, before + parents[i] * state->positions,
               length * sizeof *after);
    }
    state->histories = after;
    state->spare_histories = before;
}
