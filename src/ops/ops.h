/* The operations that models are made of. Each runs at once, and its result lives in the context's
 * arena. Pass (Tensor){0} for an optional tensor that is absent. */
#ifndef ASR_OPS_OPS_H
#define ASR_OPS_OPS_H

#include "ops/context.h"

/* LoRA: adds scale * up * down to a matrix. A scale of 0 means that there is none. */
typedef struct {
    Weight down, up;
    float scale;
} Adapter;

typedef struct {
    Weight weight, bias; /* the bias may be absent */
    Adapter adapter;
} Linear;

typedef struct {
    Weight gain, bias;
} Norm;

/* With zero padding. Over time alone the weight is [outputs][inputs][taps]; over time and frequency
 * it is [outputs][taps][taps][inputs], and a row of x or of the result is [bins][channels]. */
typedef struct {
    Linear linear;
    int taps, stride;
    int bins; /* of its input; 0 over time alone */
} Convolution;

/* What follows a product: dropout(scale * activation(product)) + residual. All are optional. */
typedef struct {
    Activation activation;
    float scale;  /* 0 means 1 */
    bool dropout; /* at the context's rate */
    Tensor residual;
} Then;

/* Some of a tensor's rows, and of its gradient's, in place. */
static inline Tensor tensor_part(Tensor x, int first, int count)
{
    return (Tensor){x.data ? tensor_row(x, first) : NULL, x.grad ? tensor_grad_row(x, first) : NULL,
                    count, x.cols};
}

/* Copies values[rows][cols] to the device. */
Tensor op_input(Context *context, const float *values, int rows, int cols);

Tensor op_zeros(Context *context, int rows, int cols);

/* Overwrites a tensor with another of its size. There is no backward pass. */
void op_copy(Context *context, Tensor to, Tensor from);

/* A copy in ordinary memory, or NULL after an error. */
float *op_output(Context *context, Tensor tensor);

/* Adds `weight` times values in ordinary memory to a tensor's gradient, if it has one. */
void op_add_gradient(Context *context, Tensor tensor, const float *values, float weight);

/* Of every `step`th value from `first` on; 0 after an error. */
double op_sum(Context *context, Tensor tensor, int first, int step);

/* Row r has the sines, then the cosines, of positions[r] / 10000^(2i / width). */
Tensor op_sinusoids(Context *context, const int32_t *positions, int count, int width);

/* The same between whole positions. */
Tensor op_sinusoids_at(Context *context, const float *positions, int count, int width);

/* For RelativePositions: row r is for the distance d = longest - 1 - r from key to query, and has
 * the sine and the cosine of each d / 10000^(2i / width) in turn. */
Tensor op_distance_sinusoids(Context *context, int longest, int width);

/* Rotary positions: turns each head of x by the sinusoids of its row, which are one head wide. */
Tensor op_rotate(Context *context, Tensor x, Tensor sinusoids);

/* The product is x times the optional factor, element by element. */
Tensor op_pointwise(Context *context, Tensor x, Tensor factor, Then then);

/* A convolution over time of each channel alone. The weight is [taps][channels]. */
Tensor op_depthwise(Context *context, Tensor x, Sequences sequences, const Linear *filters);

/* The same over time and frequency: see Depthwise2dCall. Replaces `sequences` with the result's. */
Tensor op_depthwise_2d(Context *context, Tensor x, Sequences *sequences, const Linear *filters);

/* Rows `indices` of the table, plus the optional addend. */
Tensor op_embed(Context *context, const Weight *table, const int32_t *indices, int count,
                Tensor addend);

/* The listed rows of x. */
static inline Tensor op_gather(Context *context, Tensor x, const int32_t *rows, int count)
{
    return op_embed(context, &(Weight){.values = x}, rows, count, (Tensor){0});
}

/* The same values, in rows of another length. */
static inline Tensor tensor_reshape(Tensor x, int cols)
{
    return (Tensor){x.data, x.grad, (int)((size_t)x.rows * (size_t)x.cols / (size_t)cols), cols};
}

/* The rows of each part in turn. There is at least one part, and all have one shape. */
Tensor op_stack(Context *context, const Tensor *parts, int count);

/* Part `index` of each row, which is cut into so many equal parts. */
Tensor op_split(Context *context, Tensor x, int parts, int index);

/* A value at a time, so it is for small matrices. */
Tensor op_transpose(Context *context, Tensor x);

/* Adds all the values of `row` to each row of x. */
Tensor op_add_row(Context *context, Tensor x, Tensor row);

/* The product is x weight^T + bias. */
Tensor op_linear(Context *context, Tensor x, const Linear *linear, Then then);

Tensor op_norm(Context *context, Tensor x, const Norm *norm);

/* The offsets of the sequences after a convolution of that stride, or NULL after an error. */
int *strided_offsets(Context *context, Sequences sequences, int stride);

/* Replaces `sequences` with those of the result. */
Tensor op_convolve(Context *context, Tensor x, Sequences *sequences, const Convolution *convolution,
                   Activation activation);

/* Each sequence of queries attends to the same sequence of keys, which must not be empty. */
typedef struct {
    Sequences queries, keys;
    int heads;
    bool causal;
    int context;    /* in self-attention, the most keys seen on either side; 0 for all */
    Guide guide;    /* optional */
    double *charge; /* the guide's charges are added to this, unweighted */
    const SampledKeys *sampled; /* of each sequence; optional */
    RelativePositions relative; /* optional */
} AttentionScope;

Tensor op_attention(Context *context, Tensor queries, Tensor keys, Tensor values,
                    const AttentionScope *scope);

/* The losses are sums, and add `weight` times their gradient to that of the logits. */

typedef struct {
    double loss;
    const int32_t *predictions; /* of each row; NULL after an error */
} CrossEntropy;

/* `smoothing` of each target's mass is spread evenly over the vocabulary. */
CrossEntropy op_cross_entropy(Context *context, Tensor logits, const int32_t *targets,
                              float smoothing, float weight);

typedef struct {
    double loss;
    int skipped;       /* sequences whose tokens do not fit in their frames */
    const float *each; /* sequence's loss; NULL after an error */
} CtcLoss;

/* Overwrites the logits. If `spans` is given, it gets each token's place on the best path, or an
 * empty span in a skipped sequence. */
CtcLoss op_ctc(Context *context, Tensor logits, Sequences frames, const int32_t *tokens,
               Sequences texts, int32_t blank, float weight, CtcSpan *spans);

/* The mean square of x - wanted in each row, summed over the rows. Nothing else may use x. */
double op_squared_error(Context *context, Tensor x, Tensor wanted);

/* Runs ops from x to a result of its shape. If the context recomputes, they keep only that result,
 * and run again in the backward pass, so they may have no other effect. `call` is copied. */
typedef Tensor Stretch(Context *context, const void *call, Tensor x);
Tensor op_recompute(Context *context, Stretch *run, const void *call, size_t size, Tensor x);

/* The rest are for inference, and have no backward pass. */

void op_cross_kv_store(Context *context, const CrossKv *kv, Tensor keys, Tensor values);

/* Sequence i attends to cross_kvs[i][layer]. */
Tensor op_cross_kv_attention(Context *context, Tensor queries, Sequences sequences,
                             const CrossKv *const *cross_kvs, int layer);

/* One head's scores [queries.rows][kv->length], in ordinary memory, or NULL after an error.
 * A row is right up to a constant, which a softmax removes. */
float *op_cross_kv_scores(Context *context, Tensor queries, const CrossKv *kv, int head);

/* Appends each row to its cache, and attends to its history with the scope's heads and context. */
Tensor op_cache_attention(Context *context, Tensor queries, Tensor keys, Tensor values,
                          const CacheView *views, const AttentionScope *scope, int layer);

/* Answers a query from each row of the logits, which are overwritten. */
void op_answer_queries(Context *context, Tensor logits, Query *queries);

#endif
