/* The headers in this folder hold each kernel once, for any vector width. A level defines
 *
 *     LANES, TARGET, Floats, Ints,
 *     vector_max, vector_min, vector_fma, vector_round, across_max, across_sum,
 *     load_halves, store_halves and store_bytes,
 *
 * and includes them. Everything else is the compiler's own vector arithmetic. */
#ifndef ASR_KERNELS_VECTOR_BASICS_H
#define ASR_KERNELS_VECTOR_BASICS_H

#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

typedef uint32_t Bits __attribute__((vector_size(LANES * 4)));

#define LOG2_E 1.44269504f

/* Subtracting zero changes nothing, not even a zero's sign, so this compiles to a broadcast. */
INLINE Floats splat(float x)
{
    return x - (Floats){0};
}

INLINE Floats load(const float *x)
{
    Floats v;
    memcpy(&v, x, sizeof v);
    return v;
}

INLINE void store(float *out, Floats v)
{
    memcpy(out, &v, sizeof v);
}

/* Reads at most `count` values; the other lanes are `fill`. */
INLINE Floats load_some(const float *x, int count, float fill)
{
    if (__builtin_expect(count >= LANES, 1)) return load(x);
    float lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = i < count ? x[i] : fill;
    return load(lanes);
}

INLINE void store_some(float *out, int count, Floats v)
{
    if (__builtin_expect(count >= LANES, 1)) {
        store(out, v);
        return;
    }
    float lanes[LANES];
    store(lanes, v);
    memcpy(out, lanes, count * sizeof *out);
}

INLINE Floats to_floats(Ints v)
{
    return __builtin_convertvector(v, Floats);
}

INLINE Floats polynomial(Floats x, const float *coefficients, int degree)
{
    Floats y = splat(coefficients[degree]);
    UNROLL
    for (int i = degree - 1; i >= 0; i--) y = vector_fma(y, x, splat(coefficients[i]));
    return y;
}

/* 2^x for x <= 0, given a polynomial for it on [-1/2, 1/2]. Adding 1.5 * 2^23 leaves the nearest
 * integer in the low bits, which then go into the exponent. The floor keeps products of the result
 * clear of subnormal numbers, which are slow. */
INLINE Floats power_of_two(Floats x, const float *coefficients, int degree)
{
    x = vector_max(splat(-80), x);
    Floats shifted = x + 0x1.8p23f;
    Floats fraction = polynomial(x - (shifted - 0x1.8p23f), coefficients, degree);
    return (Floats)((Bits)fraction + ((Bits)shifted << 23));
}

/* With a minimax polynomial whose relative error is 1e-7. */
INLINE Floats vector_exp2(Floats x)
{
    static const float coefficients[] = {
        1, 0.693146977f, 0.240222419f, 0.0555073387f, 0.00967152357f, 0.00132647176f};
    return power_of_two(x, coefficients, 5);
}

#endif
