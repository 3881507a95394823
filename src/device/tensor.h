/* What ops and devices pass to each other. Only a device reads or writes through `data`, `grad`
 * and `packed`; indices and offsets are in ordinary memory. */
#ifndef ASR_DEVICE_TENSOR_H
#define ASR_DEVICE_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A dense matrix, row after row. An optional one is absent when `data` is NULL. */
typedef struct {
    float *data;
    float *grad; /* the same shape; NULL unless a gradient is wanted. Backward passes add to it. */
    int rows, cols;
} Tensor;

static inline size_t tensor_size(Tensor tensor)
{
    return (size_t)tensor.rows * (size_t)tensor.cols * sizeof(float);
}

static inline float *tensor_row(Tensor tensor, int row)
{
    return tensor.data + (size_t)row * (size_t)tensor.cols;
}

static inline float *tensor_grad_row(Tensor tensor, int row)
{
    return tensor.grad + (size_t)row * (size_t)tensor.cols;
}

/* A parameter. A matrix is [outputs][inputs], and may be held in int8 panels instead of floats. */
typedef struct {
    Tensor values;
    const void *packed;
    const void *packed_transpose; /* on the CPU, if a gradient passes through a packed matrix */
} Weight;

/* A batch has no padding: sequence i is rows offsets[i] to offsets[i + 1] - 1. */
typedef struct {
    int count;
    const int *offsets;
} Sequences;

static inline int sequence_length(Sequences sequences, int index)
{
    return sequences.offsets[index + 1] - sequences.offsets[index];
}

/* Each key of a sequence from `first` on counts for `stride` keys. With {0}, all count once. */
typedef struct {
    int first, stride;
} SampledKeys;

/* Cross-attention's KV cache: the keys and values of one sequence in one layer, stored at once and
 * laid out as the device likes. An encoder's int8 self-attention uses one as scratch. */
typedef struct {
    void *data;
    int length, width, heads;
    bool quantized;
    float *stop_keys; /* [length][width], for monotonic heads */
    SampledKeys sampled;
} CrossKv;

/* A row's parent is one of the rows of the step before, so few trails need to be kept. */
enum { TRAIL_ENTRIES = 32 };

/* One layer's self-attention KV cache: [entry][key, value][width]. */
typedef struct {
    void *data;
    int width;
    bool halves; /* else floats */
    /* Where each entry's cross-attention was: [entry % TRAIL_ENTRIES][trail_size]. */
    float *trails;
    int trail_size;
} KvCache;

/* What one row of a batch sees of the cache: `history[p]` is the entry for position p, and the row
 * itself is at `position`. Beams that share a past name the same entries. */
typedef struct {
    const KvCache *layers;
    const int32_t *history;
    int position;
} CacheView;

#endif
