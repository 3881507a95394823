/* A device does the arithmetic of the ops, which own the shapes and the tape. One thread at a time
 * may use it. A call's backward pass takes the same struct as its forward pass. */
#ifndef ASR_DEVICE_DEVICE_H
#define ASR_DEVICE_DEVICE_H

#include "device/tensor.h"
#include "search/candidates.h"

/* out = activation(x weight^T + bias) + residual */
typedef struct {
    Tensor x, out;
    Weight weight;
    Tensor bias, residual; /* optional */
    Activation activation;
    Tensor before_activation; /* kept only for the backward pass, which overwrites it */
} LinearCall;

typedef struct {
    Tensor x, gain, bias, out;
    float epsilon;
} NormCall;

/* out[r] = table[indices[r]] + addend[r] */
typedef struct {
    Weight table;
    const int32_t *indices;
    Tensor addend; /* optional */
    Tensor out;
} EmbedCall;

/* out[t][channel * taps + k] = x[t * stride + k - taps / 2][channel], or 0 outside t's sequence. */
typedef struct {
    Tensor x, out;
    Sequences x_sequences, out_sequences;
    int taps, stride;
} UnfoldCall;

/* For each sequence and head, out = softmax(queries keys^T / sqrt(head size)) values. */
typedef struct {
    Tensor queries, keys, values, out;
    Sequences query_sequences, key_sequences;
    int heads;
    bool causal;
    Tensor log_sums; /* [query rows][heads], kept only for the backward pass */
} AttentionCall;

/* The same, where sequence i attends to memories[i][layer]. */
typedef struct {
    Tensor queries, out;
    Sequences sequences;
    const Memory *const *memories;
    int layer;
} MemoryAttentionCall;

/* Stores each row's key and value in the cache, then attends to its history. */
typedef struct {
    Tensor queries, keys, values, out;
    const CacheView *views;
    int heads, layer;
} CacheAttentionCall;

typedef struct Device Device;

/* Those that return bool need scratch memory, and return false when there is none. */
typedef struct {
    void (*destroy)(Device *);

    /* Zeroed, and committed as it is touched. NULL if memory has run out. */
    void *(*reserve)(Device *, size_t size);
    void (*release)(Device *, void *data, size_t size);
    void (*clear)(Device *, void *data, size_t size);
    /* Within the device, or to or from ordinary memory. The two may overlap. */
    void (*copy)(Device *, void *to, const void *from, size_t size);

    bool (*linear)(Device *, const LinearCall *);
    void (*linear_backward)(Device *, const LinearCall *);
    void (*norm)(Device *, const NormCall *);
    bool (*norm_backward)(Device *, const NormCall *);
    void (*embed)(Device *, const EmbedCall *);
    void (*embed_backward)(Device *, const EmbedCall *);
    void (*unfold)(Device *, const UnfoldCall *);
    void (*unfold_backward)(Device *, const UnfoldCall *);
    bool (*attention)(Device *, const AttentionCall *);
    bool (*attention_backward)(Device *, const AttentionCall *);

    size_t (*memory_size)(const Memory *);
    bool (*memory_store)(Device *, const Memory *, Tensor keys, Tensor values);
    bool (*memory_attention)(Device *, const MemoryAttentionCall *);
    /* One head's scores before the softmax, each row up to a constant, into ordinary memory:
     * out[query rows][memory length]. */
    bool (*memory_scores)(Device *, const Memory *, Tensor queries, int head, float *out);
    bool (*cache_attention)(Device *, const CacheAttentionCall *);

    /* Answers a query from each row, and overwrites the logits. */
    void (*answer_queries)(Device *, Tensor logits, Query *queries);
} DeviceTable;

struct Device {
    const DeviceTable *table;
};

Device *cpu_device_create(int threads, Error *error);

static inline void device_free(Device *device)
{
    if (device) device->table->destroy(device);
}

#endif
