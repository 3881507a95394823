/* What the attention kernels share. None stores a map of weights: a row keeps its
 * running peak and total, and the backward pass rebuilds the weights from its log-sum-exp. */
#ifndef ASR_DEVICE_CUDA_ATTENTION_ATTENTION_CUH
#define ASR_DEVICE_CUDA_ATTENTION_ATTENTION_CUH

#include "device/cuda/kernel.cuh"

/* A peak before any key is seen. It is finite, so that differences from it are defined. */
#define NO_PEAK (-1e30f)

/* Some query rows, and the keys that they attend to. */
typedef struct {
    const void *keys, *values; /* from the first on */
    const int32_t *history;    /* optional: the row that holds each */
    int first_query, query_count, first_key, length;
    int first_sampled;
    float sample_gain;
} AttentionSpan;

typedef struct {
    const AttentionSpan *spans;
    int span_count, most_queries, most_keys;
    int rows, width, heads;
    int key_stride;
    bool narrow_keys; /* and values */
    bool causal;
    int context;
    int splits; /* of the keys, each with its own `out` and `log_sums`; for tiles */
    Guide guide;
    const void *queries, *above; /* floats for rows, and narrow for tiles */
    float *out, *log_sums, *charges;
    float *expected; /* [rows][heads]: the mean of the weights' gradients */
    float *of_queries, *of_keys, *of_values;
    RelativePositions relative; /* optional, and only for rows */
} Attending;

/* On the tensor cores, for narrow operands and heads that fit. */
bool tiles_fit(int width, int heads);
void tiles_attend(Gpu *gpu, Attending call);
void tiles_attend_backward(Gpu *gpu, Attending call);

/* In floats, with a warp for each row and head. */
void rows_attend(Gpu *gpu, Attending call);
void rows_attend_backward(Gpu *gpu, Attending call);

/* For spans of one query each, with a history and nothing else. */
bool histories_fit(const Attending *call);
void histories_attend(Gpu *gpu, Attending call);

typedef struct {
    int begin, end;
} KeyRange;

/* The keys that some queries see between them. */
ON_GPU KeyRange keys_seen(const Attending *call, const AttentionSpan *span, int first, int last)
{
    KeyRange reach = {call->context ? MAX(first - call->context, 0) : 0, span->length};
    if (call->causal || call->context)
        reach.end = MIN(last + 1 + (call->causal ? 0 : call->context), span->length);
    return reach;
}

ON_GPU KeyRange queries_seeing(const Attending *call, const AttentionSpan *span, int first,
                               int last)
{
    KeyRange reach = {call->causal ? first : 0, span->query_count};
    if (call->context && !call->causal) reach.begin = MAX(first - call->context, 0);
    if (call->context) reach.end = MIN(last + 1 + call->context, span->query_count);
    return reach;
}

ON_GPU float head_scale(const Attending *call)
{
    int size = call->width / call->heads;
    return 1 / sqrtf((float)size);
}

/* From a query's scaled product with a key. */
ON_GPU float score_of(const Attending *call, const AttentionSpan *span, int query, int key,
                      float product)
{
    KeyRange seen = keys_seen(call, span, query, query);
    if (query >= span->query_count || key < seen.begin || key >= seen.end) return -INFINITY;
    return key >= span->first_sampled ? product + span->sample_gain : product;
}

ON_GPU bool is_guided(const Guide *guide, int head)
{
    return head < guide->heads && (!guide->chosen || guide->chosen[head]);
}

ON_GPU float guide_penalty(const Guide *guide, int row, int key)
{
    float distance = ((float)key - guide->centres[row]) / guide->widths[row];
    return 1 - expf(-0.5f * distance * distance);
}

typedef struct {
    float weight, slope; /* the gradient of the score */
} Pairing;

/* With P the weight and dP = dO V^T, to which a guide adds its penalty: dS = P (dP - expected). */
ON_GPU Pairing pair_up(const Attending *call, const AttentionSpan *span, int head, int query,
                       int key, float product, float of_weight)
{
    Pairing pairing = {0, 0};
    float score = score_of(call, span, query, key, product);
    if (score == -INFINITY) return pairing;
    int row = span->first_query + query;
    size_t at = (size_t)row * call->heads + head;
    if (is_guided(&call->guide, head))
        of_weight += call->guide.weight * guide_penalty(&call->guide, row, key);
    pairing.weight = __expf(score - call->log_sums[at]);
    pairing.slope = pairing.weight * (of_weight - call->expected[at]);
    return pairing;
}

#endif
