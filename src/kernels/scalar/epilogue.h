/* The parts of an Epilogue, a value at a time, for the portable kernels and the CUDA device. */
#ifndef ASR_KERNELS_SCALAR_EPILOGUE_H
#define ASR_KERNELS_SCALAR_EPILOGUE_H

#include <math.h>

#include "kernels/kernels.h"

#ifdef __CUDACC__
#define SCALAR static __device__ __forceinline__
#else
#define SCALAR static inline
#endif

SCALAR float normal_below(float x)
{
    return 0.5f * erfcf(-x * (float)M_SQRT1_2);
}

SCALAR float sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

SCALAR float dropout_factor(Dropout dropout, size_t index)
{
    if (dropout.scale == 0) return 1;
    uint32_t bits = dropout.key + (uint32_t)index;
    DROPOUT_HASH(bits);
    return bits < dropout.threshold ? 0 : dropout.scale;
}

SCALAR float activate(float x, Activation activation)
{
    switch (activation) {
    case ACTIVATION_NONE:
        return x;
    case ACTIVATION_GELU:
        return x * normal_below(x);
    case ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case ACTIVATION_SILU:
        return x * sigmoid(x);
    case ACTIVATION_TANH:
        return tanhf(x);
    case ACTIVATION_SIGMOID:
        return sigmoid(x);
    }
    return NAN;
}

SCALAR float activation_slope(float x, Activation activation)
{
    switch (activation) {
    case ACTIVATION_NONE:
        return 1;
    case ACTIVATION_GELU:
        return normal_below(x) + x * expf(-0.5f * x * x) * NORMAL_PEAK;
    case ACTIVATION_RELU:
        return x > 0 ? 1 : 0;
    case ACTIVATION_SILU:
        return sigmoid(x) * (1 + x * sigmoid(-x));
    case ACTIVATION_TANH:
        return 4 * sigmoid(2 * x) * sigmoid(-2 * x);
    case ACTIVATION_SIGMOID:
        return sigmoid(x) * sigmoid(-x);
    }
    return NAN;
}

#undef SCALAR

#endif
