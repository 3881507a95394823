/* A device does the arithmetic of the ops, which own the shapes and the tape. One thread at a time
 * may use it. A call's backward pass takes the same struct as its forward pass. */
#ifndef ASR_DEVICE_DEVICE_H
#define ASR_DEVICE_DEVICE_H

#include "device/alignment_calls.h"
#include "kernels/scalar/candidates.h"
#include "kernels/scalar/ctc_lattice.h"

/* out = dropout(activation(sums + bias)) + residual. The backward pass overwrites `out.grad`. */
typedef struct {
    Tensor out;
    Tensor bias, residual; /* optional */
    Activation activation;
    Dropout dropout;
    Tensor before_activation; /* kept only for the backward pass */
} Finish;

/* The sums are x weight^T. */
typedef struct {
    Tensor x;
    Weight weight;
    Finish finish;
    bool coarse; /* float operands may be rounded to 8 bits, in both passes */
} LinearCall;

/* The sums are x, times `factor` element by element if there is one. */
typedef struct {
    Tensor x, factor;
    Finish finish;
} PointwiseCall;

/* Turns the pair (i, i + size / 2) in each head by an angle. Each row of `angles` has the sines,
 * then the cosines. */
typedef struct {
    Tensor x, angles, out;
} RotateCall;

/* out[t][c] = bias[c] + sum over k of weight[k][c] x[t + k - taps / 2][c], within each sequence. */
typedef struct {
    Tensor x, weight, bias, out;
    Sequences sequences;
} DepthwiseCall;

/* The same over time and frequency, with a stride of 2 in both. A row of x or of `out` is
 * [bins][channels], and the weight is [PLANAR_TAPS in time][PLANAR_TAPS][channels]. */
enum { PLANAR_TAPS = 3 };
typedef struct {
    Tensor x, weight, bias, out;
    Sequences x_sequences, out_sequences;
} Depthwise2dCall;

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

/* Gathers what each output of a convolution reads, with zeros beyond its sequence. A row of x is
 * [bins][channels]. Over time alone there is one bin, and a row of `out` is [channels][taps], which
 * is PyTorch's order. Over both there is a row for each time and bin, and it is
 * [taps][taps][channels], whose runs are contiguous. */
typedef struct {
    Tensor x, out;
    Sequences x_sequences, out_sequences; /* count times, not rows */
    int taps, stride;
    int bins; /* 0 over time alone */
} UnfoldCall;

/* Transformer-XL's relative positions, in self-attention. Before it is scaled, the score of query i
 * and key j gains queries[i] . distances[distances.rows / 2 + j - i], head by head. */
typedef struct {
    Tensor queries;
    Tensor distances; /* 2n - 1 rows, where no sequence is longer than n */
} RelativePositions;

/* For each sequence and head, out = softmax(queries keys^T / sqrt(head size)) values. */
typedef struct {
    Tensor queries, keys, values, out;
    Sequences query_sequences, key_sequences;
    int heads;
    bool causal;
    int context;     /* the most keys seen on either side of a query's own; 0 for all */
    Tensor log_sums; /* [query rows][heads], kept only for the backward pass */
    Guide guide;
    Tensor charges;             /* [query rows][guide.heads] */
    const SampledKeys *sampled; /* of each sequence; optional */
    RelativePositions relative; /* optional */
    bool quantized; /* it has those and nothing else optional, and may be done in int8 */
} AttentionCall;

/* The same, where sequence i attends to cross_kvs[i][layer]. */
typedef struct {
    Tensor queries, out;
    Sequences sequences;
    const CrossKv *const *cross_kvs;
    int layer;
} CrossKvAttentionCall;

/* Stores each row's key and value in the cache, then attends to its history. */
typedef struct {
    Tensor queries, keys, values, out;
    const CacheView *views;
    int heads, layer;
    int context; /* the most earlier positions seen; 0 for all */
} CacheAttentionCall;

/* A loss is a root of the tape, so it adds `weight` times its gradient to the logits' at once.
 * Its results are in ordinary memory. */
typedef struct {
    Tensor logits;
    const int32_t *targets;
    float smoothing, weight;
    float *losses;        /* of each row */
    int32_t *predictions; /* of each row */
} CrossEntropyCall;

/* Overwrites the logits. */
typedef struct {
    Tensor logits;
    Sequences frames, texts;
    const int32_t *tokens;
    int32_t blank;
    float weight;
    float *losses;  /* of each sequence; infinite, with no gradient, if its tokens do not fit */
    CtcSpan *spans; /* optional: of each token, on the best path */
} CtcCall;

/* Each row has the logits of the tokens and then of the durations, which have a softmax each, for
 * one cell of a TdtLattice. The cells are in ordinary memory. They get their log-probabilities, and
 * once those have become shares of the paths, they give the gradient, which is overwritten. */
typedef struct {
    Tensor logits;
    int duration_count;
    int32_t blank;
    const int32_t *labels;
    float *const *cells;
    float weight;
} TdtCall;

/* Flat arrays of `count` floats. */
typedef struct {
    float *values, *gradients, *first_moments, *second_moments;
    size_t count;
} AdamState;

/* With g the gradient times `gradient_scale`, and m and v the updated moments:
 * value = value * shrink - step m / (sqrt(v) * second_correction + epsilon). Clears the gradients.
 */
typedef struct {
    AdamState state;
    float gradient_scale, beta1, beta2, shrink, step, second_correction, epsilon;
} AdamCall;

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
    void (*pointwise)(Device *, const PointwiseCall *);
    void (*pointwise_backward)(Device *, const PointwiseCall *);
    void (*rotate)(Device *, const RotateCall *);
    void (*rotate_backward)(Device *, const RotateCall *);
    void (*depthwise)(Device *, const DepthwiseCall *);
    void (*depthwise_backward)(Device *, const DepthwiseCall *);
    void (*depthwise_2d)(Device *, const Depthwise2dCall *);
    void (*depthwise_2d_backward)(Device *, const Depthwise2dCall *);
    void (*norm)(Device *, const NormCall *);
    bool (*norm_backward)(Device *, const NormCall *);
    void (*embed)(Device *, const EmbedCall *);
    void (*embed_backward)(Device *, const EmbedCall *);
    void (*unfold)(Device *, const UnfoldCall *);
    void (*unfold_backward)(Device *, const UnfoldCall *);
    bool (*attention)(Device *, const AttentionCall *);
    bool (*attention_backward)(Device *, const AttentionCall *);

    void (*score)(Device *, const ScoreCall *);
    void (*score_backward)(Device *, const ScoreCall *);
    void (*mix)(Device *, const MixCall *);
    void (*mix_backward)(Device *, const MixCall *);
    void (*locate)(Device *, const LocateCall *);
    void (*locate_backward)(Device *, const LocateCall *);
    void (*expect_stops)(Device *, const StopCall *);
    bool (*expect_stops_backward)(Device *, const StopCall *);
    bool (*chunk)(Device *, const ChunkCall *);
    bool (*chunk_backward)(Device *, const ChunkCall *);
    bool (*map_guide)(Device *, const MapGuideCall *);
    bool (*track)(Device *, const TrackCall *);

    bool (*cross_entropy)(Device *, const CrossEntropyCall *);
    bool (*ctc)(Device *, const CtcCall *);
    void (*tdt_scores)(Device *, const TdtCall *);
    void (*tdt_gradient)(Device *, const TdtCall *);
    double (*sum_of_squares)(Device *, const float *values, size_t count);
    void (*adam)(Device *, const AdamCall *);

    size_t (*cross_kv_size)(const CrossKv *);
    bool (*cross_kv_store)(Device *, const CrossKv *, Tensor keys, Tensor values);
    bool (*cross_kv_attention)(Device *, const CrossKvAttentionCall *);
    /* One head's scores before the softmax, each row up to a constant, into ordinary memory:
     * out[query rows][keys]. */
    bool (*cross_kv_scores)(Device *, const CrossKv *, Tensor queries, int head, float *out);
    bool (*cache_attention)(Device *, const CacheAttentionCall *);

    /* Answers a query from each row, and overwrites the logits. */
    void (*answer_queries)(Device *, Tensor logits, Query *queries);
} DeviceTable;

/* Of a device whose memory the host cannot touch. */
typedef struct {
    /* Unwritten; otherwise like `reserve`. */
    void *(*allocate)(Device *, size_t size);
    size_t (*available)(Device *);
    bool (*holds)(Device *, const void *data);
    void (*wait)(Device *);
    /* Turns floats in ordinary memory into part of a Weight's `packed`, of so many bytes each. */
    void (*pack)(Device *, void *packed, const float *values, size_t count);
    size_t packed_bytes;
} OwnMemory;

struct Device {
    const DeviceTable *table;

    /* The CPU has none of the rest. */
    const OwnMemory *own_memory;
    char name[96];
    size_t block_size;  /* the least that a DeviceStack takes at once */
    bool exact;         /* float operands are not rounded to 16 bits */
    const char *remedy; /* what to tell the user when memory runs out; optional */
    Error error;        /* see device_check */
};

Device *cpu_device_create(int threads, Error *error);

static inline void device_free(Device *device)
{
    if (device) device->table->destroy(device);
}

#endif
