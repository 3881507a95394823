/* The operations that models are made of. Each runs at once, and its result lives in the context's
 * arena. Pass (Tensor){0} for an optional tensor that is absent. */
#ifndef ASR_OPS_OPS_H
#define ASR_OPS_OPS_H

#include "ops/context.h"

typedef struct {
    Weight weight, bias; /* the bias may be absent */
} Linear;

typedef struct {
    Weight gain, bias;
} Norm;

/* Over time, with zero padding. The weight is [outputs][inputs * taps], as PyTorch stores it. */
typedef struct {
    Linear linear;
    int taps, stride;
} Convolution;

/* Copies values[rows][cols] to the device. */
Tensor op_input(Context *context, const float *values, int rows, int cols);

/* Rows `indices` of the table, plus the optional addend. */
Tensor op_embed(Context *context, const Weight *table, const int32_t *indices, int count,
                Tensor addend);

/* activation(x weight^T + bias) + the optional residual. */
Tensor op_linear(Context *context, Tensor x, const Linear *linear, Activation activation,
                 Tensor residual);

Tensor op_norm(Context *context, Tensor x, const Norm *norm);

/* Replaces `sequences` with those of the result. */
Tensor op_convolve(Context *context, Tensor x, Sequences *sequences, const Convolution *convolution,
                   Activation activation);

/* Each sequence of queries attends to the same sequence of keys, which must not be empty. */
Tensor op_attention(Context *context, Tensor queries, Sequences query_sequences, Tensor keys,
                    Tensor values, Sequences key_sequences, int heads, bool causal);

/* The rest are for inference, and have no backward pass. */

void op_memory_store(Context *context, const Memory *memory, Tensor keys, Tensor values);

/* Sequence i attends to memories[i][layer]. */
Tensor op_memory_attention(Context *context, Tensor queries, Sequences sequences,
                           const Memory *const *memories, int layer);

/* One head's scores [queries.rows][memory->length], in ordinary memory, or NULL after an error.
 * A row is right up to a constant, which a softmax removes. */
float *op_memory_scores(Context *context, Tensor queries, const Memory *memory, int head);

/* Appends each row to its cache, and attends to its history. */
Tensor op_cache_attention(Context *context, Tensor queries, Tensor keys, Tensor values,
                          const CacheView *views, int heads, int layer);

/* Answers a query from each row of the logits, which are overwritten. */
void op_answer_queries(Context *context, Tensor logits, Query *queries);

#endif
