/* What kernels are written with. They keep to the C that nvcc also takes, so that the tests can run
 * the same source on the host; tests/device/shim then supplies the first part of this file. */
#ifndef ASR_DEVICE_CUDA_KERNEL_CUH
#define ASR_DEVICE_CUDA_KERNEL_CUH

#include <math.h>

#include "device/cuda/gpu.cuh"
#include "kernels/scalar/epilogue.h"

#ifdef __CUDACC__

/* A kernel takes one struct, as `call`, and runs in blocks of at most `threads`. */
#define BOUNDED_KERNEL(name, Call, threads)                                                        \
    typedef Call name##_call;                                                                      \
    static __global__ void __launch_bounds__(threads) name(const __grid_constant__ Call call)
#define ON_GPU static __device__ __forceinline__
#define UNROLL _Pragma("unroll")

ON_GPU uint32_t narrow_pair(float low, float high)
{
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

/* On the tensor cores, a warp adds a[16][16] b[16][8] to sums[16][8]. With g = lane / 4 and
 * t = lane % 4 * 2, a lane holds the pairs of `a` at (g, t), (g + 8, t), (g, t + 8) and
 * (g + 8, t + 8), of `b` down from (t, g) and (t + 8, g), and of `sums` at (g, t) and (g + 8, t).
 */
ON_GPU void warp_multiply(float sums[4], const uint32_t a[4], uint32_t b0, uint32_t b1)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

#endif

#define KERNEL(name, Call) BOUNDED_KERNEL(name, Call, BLOCK_THREADS)
#define ALL_LANES 0xffffffffU

ON_GPU int lane(void)
{
    return (int)threadIdx.x % WARP;
}

ON_GPU int warp_in_block(void)
{
    return (int)threadIdx.x / WARP;
}

ON_GPU size_t thread_in_grid(void)
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

ON_GPU size_t grid_threads(void)
{
    return (size_t)gridDim.x * blockDim.x;
}

/* Loops that share their turns among the grid's threads or warps, or a block's or a warp's threads.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BY_THREAD(i, count) for (size_t i = thread_in_grid(); i < (count); i += grid_threads())
#define BY_WARP(i, count)                                                                          \
    for (size_t i = thread_in_grid() / WARP; i < (count); i += grid_threads() / WARP)
#define IN_BLOCK(i, begin, end)                                                                    \
    for (int i = (begin) + (int)threadIdx.x; i < (end); i += (int)blockDim.x)
#define IN_WARP(i, begin, end) for (int i = (begin) + lane(); i < (end); i += WARP)
/* NOLINTEND(bugprone-macro-parentheses) */

ON_GPU Narrow narrow(float x)
{
    return (Narrow)narrow_pair(x, 0);
}

ON_GPU float widen(Narrow x)
{
    return __uint_as_float((uint32_t)x << 16);
}

ON_GPU float element(const void *values, bool is_narrow, size_t index)
{
    return is_narrow ? widen(((const Narrow *)values)[index]) : ((const float *)values)[index];
}

ON_GPU size_t cell_count(Tensor tensor)
{
    return (size_t)tensor.rows * (size_t)tensor.cols;
}

ON_GPU float dot(const float *a, const float *b, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* The sequence that holds a row. */
ON_GPU int sequence_at(Sequences sequences, int row)
{
    int low = 0, high = sequences.count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sequences.offsets[middle + 1] > row) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

ON_GPU int length_of(Sequences sequences, int index)
{
    return sequences.offsets[index + 1] - sequences.offsets[index];
}

/* Every thread gets the result of a reduction. None uses atomics, so a run repeats to the bit. */

ON_GPU float warp_sum(float x)
{
    for (int step = WARP / 2; step; step /= 2) x += __shfl_xor_sync(ALL_LANES, x, step);
    return x;
}

ON_GPU float warp_max(float x)
{
    for (int step = WARP / 2; step; step /= 2) x = fmaxf(x, __shfl_xor_sync(ALL_LANES, x, step));
    return x;
}

/* Gives lane i the value of warp i, or `none`. */
ON_GPU float across_warps(float x, float none)
{
    __shared__ float parts[WARP];
    __syncthreads();
    if (!lane()) parts[warp_in_block()] = x;
    __syncthreads();
    return lane() < (int)blockDim.x / WARP ? parts[lane()] : none;
}

ON_GPU float block_sum(float x)
{
    return warp_sum(across_warps(warp_sum(x), 0));
}

ON_GPU float block_max(float x)
{
    return warp_max(across_warps(warp_max(x), -INFINITY));
}

/* Ties go to the lower index, which is below 2^24 so that a float can carry it. */
typedef struct {
    float value;
    int index;
} Best;

ON_GPU Best no_best(void)
{
    Best none = {-INFINITY, 1 << 24};
    return none;
}

ON_GPU Best better(Best best, float value, int index)
{
    Best other = {value, index};
    return value > best.value || (value == best.value && index < best.index) ? other : best;
}

ON_GPU Best warp_best(Best own)
{
    for (int step = WARP / 2; step; step /= 2) {
        float value = __shfl_xor_sync(ALL_LANES, own.value, step);
        own = better(own, value, __shfl_xor_sync(ALL_LANES, own.index, step));
    }
    return own;
}

ON_GPU Best block_best(Best own)
{
    own = warp_best(own);
    own.value = across_warps(own.value, no_best().value);
    own.index = (int)across_warps((float)own.index, (float)no_best().index);
    return warp_best(own);
}

#endif
