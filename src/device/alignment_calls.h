/* The calls of attention that moves through the audio. In training it is built from whole maps of
 * weights, so that a variant is one more call from map to map. docs/attention.md has the formulas.
 */
#ifndef ASR_DEVICE_ALIGNMENT_CALLS_H
#define ASR_DEVICE_ALIGNMENT_CALLS_H

#include "device/tensor.h"

#define LOCATION_GAIN 8.0f  /* lets filters that start at zero matter within a short run */
#define STOP_OFFSET (-2.0f) /* so that an untrained head passes most frames */

/* A value for each query, head and key. A row of `cells` is [heads][the most keys], of which a
 * sequence uses as many as it has keys. */
typedef struct {
    Tensor cells;
    Sequences queries, keys;
    int heads;
} AttentionMap;

/* For each head, map = queries keys^T / sqrt(head size). */
typedef struct {
    Tensor queries, keys;
    AttentionMap map;
} ScoreCall;

/* For each head, out = scale * map values. */
typedef struct {
    AttentionMap map;
    Tensor values, out;
    const float *head_scales; /* optional */
} MixCall;

/* Row i of `out` is softmax(row i of the scores + LOCATION_GAIN * (filter * row i - 1 of `out`)).
 * The row before the first is 1 at key 0. The backward pass overwrites the gradient of `out`. */
typedef struct {
    AttentionMap scores, out;
    Tensor filters; /* [heads][taps] */
} LocateCall;

/* What stop heads are trained on besides the text. Either weight may be 0. */
typedef struct {
    float noise; /* the deviation of what is added to the energies */
    uint64_t key;
    /* Charges for the chance that a row other than a sequence's last never stops. */
    float quantity_weight;
    /* Charges by cross-entropy for not passing every key from the last row's target, and for not
     * stopping at the row's own. A target may be one past the keys; a negative one is free. */
    const int *targets; /* of each query row; optional */
    float target_weight;
} StopTraining;

/* The chance that each row's scan stops at each key, where it goes on from the last row's stop, and
 * stops with probability sigmoid(energy + STOP_OFFSET + noise), or else at the last key. */
typedef struct {
    AttentionMap energies, out;
    AttentionMap chances, arrivals; /* of stopping once there, and of getting there */
    StopTraining training;
    Tensor charges; /* [query rows][heads][quantity, target], unweighted */
} StopCall;

/* Spreads each stop's chance by a softmax of the scores over the `width` keys that end there. A
 * head of the stops serves several neighbouring heads of the scores. */
typedef struct {
    AttentionMap stops, scores, out;
    int width;
} ChunkCall;

/* Charges the first `heads` heads for attention far from where each query should look: the sum over
 * keys j of the weight times 1 - exp(-(j - centre)^2 / (2 width^2)). */
typedef struct {
    int heads;
    const float *centres, *widths; /* of each query row; an infinite width charges nothing */
    float weight;                  /* of the charge in the loss */
    const bool *chosen;            /* optional, for ordinary attention: which of those heads */
} Guide;

static inline bool guide_charges(const Guide *guide, int head)
{
    return head < guide->heads && (!guide->chosen || guide->chosen[head]);
}

/* A loss, so it adds to the map's gradient at once. */
typedef struct {
    AttentionMap map;
    Guide guide;
    Tensor charges; /* [query rows][guide.heads] */
} MapGuideCall;

/* The keys that a row may see around the one that the row before it attended to most. */
typedef struct {
    int behind, ahead; /* no window if `ahead` is 0 */
    float pace;        /* the least that it moves on with each row, so that a loop cannot hold it */
    const bool *pauses; /* optional: the keys that do not count towards `ahead` */
} KeyWindow;

typedef struct {
    int heads;  /* 0 for attention without stops */
    int width;  /* of the chunk that ends at a stop */
    int spread; /* how far one head's stop may lead another's; 0 for no limit */
} StopRules;

/* Decoding: sequence i attends to cross_kvs[i][layer], which are floats. Each row carries on from
 * the trail of the row before it, and leaves its own. With neither stops nor filters, the rows of a
 * sequence that has no window are left as they are. */
typedef struct {
    Tensor queries, out; /* a chunk of one key needs no queries */
    Sequences sequences;
    const CrossKv *const *cross_kvs;
    const CacheView *views;
    int layer;
    Tensor filters; /* optional */
    Tensor stop_queries;
    StopRules stops;
    const KeyWindow *windows; /* of each sequence; optional */

    /* Optional results, in ordinary memory. */
    int *reached;   /* the key that each row has got to */
    float *weights; /* zeroed [heads][rows][keys], for one sequence */
} TrackCall;

#endif
