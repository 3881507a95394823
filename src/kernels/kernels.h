/* The arithmetic that has a version for each instruction set. A kernel runs on one thread, takes
 * any length and alignment unless it says otherwise, and treats each row alone, so that a result
 * never depends on the rows around it. */
#ifndef ASR_KERNELS_KERNELS_H
#define ASR_KERNELS_KERNELS_H

#include "base/error.h"
#include "kernels/floats.h"
#include "kernels/quantized.h"

#define LARGEST_HALF 65504.0f
#define NORMAL_PEAK 0.398942280f /* 1 / sqrt(2 pi) */

/* Every switch over these names them all, so that the compiler finds each place that a new one
 * needs. Ops refuse any other value, and kernels make NaN of it. */
typedef enum {
    ACTIVATION_NONE,
    ACTIVATION_GELU,
    ACTIVATION_RELU,
    ACTIVATION_SILU,
    ACTIVATION_TANH,
    ACTIVATION_SIGMOID
} Activation;

/* Element i is dropped if DROPOUT_HASH(key + i) < threshold, so a mask needs no storage. The others
 * are multiplied by `scale`. A scale of 0 turns all this off. */
typedef struct {
    float scale;
    uint32_t key, threshold;
} Dropout;

/* Wellons's lowbias32, in place, on an unsigned 32-bit number or a vector of them. */
#define DROPOUT_HASH(x)                                                                            \
    ((x) ^= (x) >> 16, (x) *= 0x7feb352dU, (x) ^= (x) >> 15, (x) *= 0x846ca68bU, (x) ^= (x) >> 16)

/* out = dropout(activation(sums + bias)) + residual. Either addend may be NULL, and `out` may be
 * `sums`. */
typedef struct {
    const float *bias, *residual;
    Activation activation;
    Dropout dropout;
} Epilogue;

/* The gradients that one row of a norm adds to. */
typedef struct {
    float *x, *gain, *bias;
} NormGradients;

/* One head's keys and values in half precision: entry i starts at `keys + history[i] * stride`. */
typedef struct {
    const uint16_t *keys, *values;
    size_t stride;
    const int32_t *history;
    int length, size;
} HalfHistory;

typedef struct {
    const char *name;

    /* `extra` is each block's minimum. */
    void (*quantize)(const float *x, int depth, RowBlock *row);
    /* Quantises softmax(scale * scores), for scale > 0. `extra` is each block's sum. */
    void (*quantize_softmax)(const float *scores, int depth, float scale, RowBlock *row);
    void (*pack)(const PanelSource *source, void *panel);
    /* out[row_count][panel_count * PANEL_COLUMNS], with rows `stride` apart. */
    void (*multiply)(const RowBlock *rows, int row_count, const void *panels, int panel_count,
                     int depth, float *out, size_t stride);

    void (*multiply_floats)(const Product *product);

    void (*finish)(const float *sums, int count, const Epilogue *epilogue, float *out);
    void (*layer_norm)(const float *x, int count, const float *gain, const float *bias,
                       float epsilon, float *out);
    /* Takes a gradient back through the dropout and the activation, whose input was `before`. */
    void (*finish_backward)(float *gradient, const float *before, int count, Epilogue epilogue);
    void (*layer_norm_backward)(const float *x, int count, const float *gain, float epsilon,
                                const float *above, NormGradients out);
    /* -INFINITY for a count of 0. */
    float (*maximum)(const float *x, int count);
    /* Returns the sum of exp(scale * (x - peak)), for x <= peak, and stores the terms unless `out`
     * is NULL. */
    float (*exponentiate)(const float *x, int count, float peak, float scale, float *out);

    void (*to_halves)(const float *x, int count, uint16_t *out);
    /* out[size] = softmax(scale * query . keys) . values, with `weights[length]` as scratch. */
    void (*attend_halves)(const float *query, const HalfHistory *past, float scale, float *weights,
                          float *out);
} Kernels;

/* A level overwrites the entries that it does better than those before it. */
typedef struct {
    const char *name;
    bool (*supported)(void);
    void (*install)(Kernels *kernels);
} KernelLevel;

/* From portable C upwards; NULL ends the list. */
extern const KernelLevel *const kernel_levels[];

/* Installs every level that this CPU supports, up to the one named by $ASR_ISA if that is set. */
bool kernels_init(Kernels *kernels, Error *error);

#endif
