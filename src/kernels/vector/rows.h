/* Kernels on rows of floats. */
#ifndef ASR_KERNELS_VECTOR_ROWS_H
#define ASR_KERNELS_VECTOR_ROWS_H

#include "kernels/vector/basics.h"

KERNEL float maximum(const float *x, int count)
{
    Floats even = splat(-INFINITY), odd = even;
    int i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        even = vector_max(load(x + i), even);
        odd = vector_max(load(x + i + LANES), odd);
    }
    for (; i < count; i += LANES) even = vector_max(load_some(x + i, count - i, -INFINITY), even);
    return across_max(vector_max(even, odd));
}

KERNEL float exponentiate(const float *x, int count, float peak, float scale, float *out)
{
    Floats sum = {0};
    for (int i = 0; i < count; i += LANES) {
        Floats term =
            vector_exp2((load_some(x + i, count - i, -INFINITY) - peak) * (scale * LOG2_E));
        if (out) store_some(out + i, count - i, term);
        sum += term;
    }
    return across_sum(sum);
}

INLINE Floats choose(Ints condition, Floats yes, Floats no)
{
    return (Floats)((condition & (Ints)yes) | (~condition & (Ints)no));
}

INLINE Floats magnitude(Floats x)
{
    return (Floats)((Bits)x & 0x7fffffff);
}

/* Phi(-a) for 0 <= a <= 6, whose logarithm is nearly a polynomial. GELU's error is 6e-7. */
INLINE Floats normal_tail(Floats a)
{
    static const float log_tail[] = {
        -1, -1.15102275f, -0.459531759f, -0.0522095009f, 0.00722390572f, -0.000491615196f};
    return vector_exp2(polynomial(a, log_tail, 5));
}

/* GELU(x) = x Phi(x) = max(x, 0) - |x| Phi(-|x|). */
INLINE Floats gelu(Floats x)
{
    Floats a = vector_min(magnitude(x), splat(6));
    return vector_fma(-a, normal_tail(a), vector_max(splat(0), x));
}

INLINE Floats gelu_slope(Floats x)
{
    Floats a = vector_min(magnitude(x), splat(6));
    Floats below_zero = normal_tail(a) - a * NORMAL_PEAK * vector_exp2(a * a * (-LOG2_E / 2));
    return choose((Ints)(x < 0), below_zero, 1 - below_zero);
}

INLINE Floats sigmoid(Floats x)
{
    Floats small = vector_exp2(magnitude(x) * -LOG2_E);
    return choose((Ints)(x < 0), small, splat(1)) / (1 + small);
}

INLINE Floats sigmoid_slope(Floats x)
{
    Floats small = vector_exp2(magnitude(x) * -LOG2_E);
    return small / ((1 + small) * (1 + small));
}

INLINE Floats activate(Floats x, Activation activation)
{
    switch (activation) {
    case ACTIVATION_NONE:
        return x;
    case ACTIVATION_GELU:
        return gelu(x);
    case ACTIVATION_RELU:
        return choose((Ints)(x < 0), splat(0), x);
    case ACTIVATION_SILU:
        return x * sigmoid(x);
    case ACTIVATION_TANH:
        return 2 * sigmoid(2 * x) - 1;
    case ACTIVATION_SIGMOID:
        return sigmoid(x);
    }
    return splat(NAN);
}

INLINE Floats activation_slope(Floats x, Activation activation)
{
    switch (activation) {
    case ACTIVATION_NONE:
        return splat(1);
    case ACTIVATION_GELU:
        return gelu_slope(x);
    case ACTIVATION_RELU:
        return choose((Ints)(x > 0), splat(1), splat(0));
    case ACTIVATION_SILU:
        return sigmoid(x) + x * sigmoid_slope(x);
    case ACTIVATION_TANH:
        return 4 * sigmoid_slope(2 * x);
    case ACTIVATION_SIGMOID:
        return sigmoid_slope(x);
    }
    return splat(NAN);
}

INLINE Floats drop(Floats x, Dropout dropout, int index)
{
    static const uint32_t lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Bits bits;
    memcpy(&bits, lanes, sizeof bits);
    bits += dropout.key + index;
    DROPOUT_HASH(bits);
    return choose((Ints)(bits < dropout.threshold), splat(0), x * dropout.scale);
}

/* Whole vectors of which nothing is dropped, for an activation that is constant once inlined. */
INLINE int finish_plainly(const float *sums, int count, Epilogue epilogue, Activation activation,
                          float *out)
{
    const float *bias = epilogue.bias, *residual = epilogue.residual;
    float scale = epilogue.dropout.scale != 0 ? epilogue.dropout.scale : 1;
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        Floats x = bias ? load(sums + i) + load(bias + i) : load(sums + i);
        x = activate(x, activation) * scale;
        store(out + i, residual ? x + load(residual + i) : x);
    }
    return i;
}

KERNEL void finish(const float *sums, int count, const Epilogue *given, float *out)
{
    /* Field by field: a wider copy would wait for every store before the caller's. */
    Epilogue epilogue = {given->bias,
                         given->residual,
                         given->activation,
                         {given->dropout.scale, given->dropout.key, given->dropout.threshold}};
    const float *bias = epilogue.bias, *residual = epilogue.residual;
    int i = 0;
    if (!epilogue.dropout.threshold) {
        /* The usual cases, each with a loop of its own. */
        if (epilogue.activation == ACTIVATION_NONE)
            i = finish_plainly(sums, count, epilogue, ACTIVATION_NONE, out);
        if (epilogue.activation == ACTIVATION_GELU)
            i = finish_plainly(sums, count, epilogue, ACTIVATION_GELU, out);
        if (epilogue.activation == ACTIVATION_SILU)
            i = finish_plainly(sums, count, epilogue, ACTIVATION_SILU, out);
        if (epilogue.activation == ACTIVATION_RELU)
            i = finish_plainly(sums, count, epilogue, ACTIVATION_RELU, out);
    }
    for (; i < count; i += LANES) {
        Floats x = load_some(sums + i, count - i, 0);
        if (bias) x += load_some(bias + i, count - i, 0);
        x = activate(x, epilogue.activation);
        if (epilogue.dropout.scale != 0) x = drop(x, epilogue.dropout, i);
        if (residual) x += load_some(residual + i, count - i, 0);
        store_some(out + i, count - i, x);
    }
}

KERNEL void finish_backward(float *gradient, const float *before, int count, Epilogue epilogue)
{
    for (int i = 0; i < count; i += LANES) {
        Floats g = load_some(gradient + i, count - i, 0);
        if (epilogue.dropout.scale != 0) g = drop(g, epilogue.dropout, i);
        if (epilogue.activation != ACTIVATION_NONE)
            g *= activation_slope(load_some(before + i, count - i, 0), epilogue.activation);
        store_some(gradient + i, count - i, g);
    }
}

/* Returns one over the deviation. */
INLINE float measure_row(const float *x, int count, float epsilon, float *mean)
{
    Floats sum = {0}, squares = {0};
    for (int i = 0; i < count; i += LANES) sum += load_some(x + i, count - i, 0);
    *mean = across_sum(sum) / (float)count;
    for (int i = 0; i < count; i += LANES) {
        Floats deviation = load_some(x + i, count - i, *mean) - *mean;
        squares = vector_fma(deviation, deviation, squares);
    }
    return 1 / sqrtf(across_sum(squares) / (float)count + epsilon);
}

KERNEL void layer_norm(const float *x, int count, const float *gain, const float *bias,
                       float epsilon, float *out)
{
    float mean = 0, inverse = measure_row(x, count, epsilon, &mean);
    for (int i = 0; i < count; i += LANES) {
        Floats standard = (load_some(x + i, count - i, 0) - mean) * inverse;
        store_some(out + i, count - i,
                   vector_fma(standard, load_some(gain + i, count - i, 0),
                              load_some(bias + i, count - i, 0)));
    }
}

INLINE void add_some(float *out, int count, Floats v)
{
    store_some(out, count, load_some(out, count, 0) + v);
}

KERNEL void layer_norm_backward(const float *x, int count, const float *gain, float epsilon,
                                const float *above, NormGradients out)
{
    float mean = 0, inverse = measure_row(x, count, epsilon, &mean);
    Floats sum_g = {0}, sum_gz = {0};
    for (int i = 0; i < count; i += LANES) {
        Floats g = load_some(gain + i, count - i, 0) * load_some(above + i, count - i, 0);
        sum_g += g;
        sum_gz = vector_fma(g, (load_some(x + i, count - i, 0) - mean) * inverse, sum_gz);
    }
    float mean_g = across_sum(sum_g) / (float)count, mean_gz = across_sum(sum_gz) / (float)count;
    for (int i = 0; i < count; i += LANES) {
        int left = count - i;
        Floats z = (load_some(x + i, left, 0) - mean) * inverse,
               from_above = load_some(above + i, left, 0);
        add_some(out.x + i, left,
                 (load_some(gain + i, left, 0) * from_above - mean_g - z * mean_gz) * inverse);
        add_some(out.gain + i, left, from_above * z);
        add_some(out.bias + i, left, from_above);
    }
}

KERNEL void to_halves(const float *x, int count, uint16_t *out)
{
    for (int i = 0; i < count; i += LANES) {
        Floats v = vector_min(load_some(x + i, count - i, 0), splat(LARGEST_HALF));
        uint16_t halves[LANES];
        store_halves(i + LANES <= count ? out + i : halves, vector_max(v, splat(-LARGEST_HALF)));
        if (i + LANES > count) memcpy(out + i, halves, (count - i) * sizeof *out);
    }
}

INLINE Floats load_some_halves(const uint16_t *x, int count)
{
    if (__builtin_expect(count >= LANES, 1)) return load_halves(x);
    uint16_t halves[LANES] = {0};
    for (int i = 0; i < count; i++) halves[i] = x[i];
    return load_halves(halves);
}

/* Whisper's head size gets a copy of its own, in which a whole head stays in registers. */
enum { USUAL_HEAD = 64 };

INLINE void attend_halves_of_size(const float *query, const HalfHistory *past, int size,
                                  float scale, float *weights, float *out)
{
    for (int t = 0; t < past->length; t++) {
        const uint16_t *key = past->keys + past->history[t] * past->stride;
        Floats sum = {0};
        UNROLL_PARTLY for (int i = 0; i < size; i += LANES)
        {
            sum = vector_fma(load_some(query + i, size - i, 0), load_some_halves(key + i, size - i),
                             sum);
        }
        weights[t] = across_sum(sum);
    }
    float total =
        exponentiate(weights, past->length, maximum(weights, past->length), scale, weights);
    for (int first = 0; first < size; first += USUAL_HEAD) {
        Floats sums[USUAL_HEAD / LANES] = {0};
        int count = size - first;
        for (int t = 0; t < past->length; t++) {
            const uint16_t *value = past->values + past->history[t] * past->stride + first;
            UNROLL
            for (int i = 0; i < USUAL_HEAD; i += LANES) {
                if (i >= count) break;
                sums[i / LANES] = vector_fma(
                    splat(weights[t]), load_some_halves(value + i, count - i), sums[i / LANES]);
            }
        }
        UNROLL
        for (int i = 0; i < USUAL_HEAD; i += LANES) {
            if (i < count) store_some(out + first + i, count - i, sums[i / LANES] / total);
        }
    }
}

KERNEL void attend_halves(const float *query, const HalfHistory *past, float scale, float *weights,
                          float *out)
{
    if (past->size == USUAL_HEAD) {
        attend_halves_of_size(query, past, USUAL_HEAD, scale, weights, out);
    } else {
        attend_halves_of_size(query, past, past->size, scale, weights, out);
    }
}

static void install_row_kernels(Kernels *kernels)
{
    kernels->maximum = maximum;
    kernels->exponentiate = exponentiate;
    kernels->finish = finish;
    kernels->layer_norm = layer_norm;
    kernels->finish_backward = finish_backward;
    kernels->layer_norm_backward = layer_norm_backward;
    kernels->to_halves = to_halves;
    kernels->attend_halves = attend_halves;
}

#endif
