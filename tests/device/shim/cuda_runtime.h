/* Stands in for CUDA, so that the device's own source runs on the host: first the language of
 * kernels, then as much of the runtime as the device uses. It checks indexing, barriers and the
 * order of work. It says nothing of speed, or of whether a GPU does what its manuals say. */
#ifndef ASR_TESTS_DEVICE_SHIM_CUDA_RUNTIME_H
#define ASR_TESTS_DEVICE_SHIM_CUDA_RUNTIME_H

#include <math.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    unsigned x, y, z;
} dim3;

typedef struct {
    alignas(16) unsigned x;
    unsigned y, z, w;
} uint4;

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

typedef struct {
    const char *name;
    void (*run)(const void *arguments);
    size_t size;
    unsigned most_threads;
} ShimKernel;

#define BOUNDED_KERNEL(name, Call, threads)                                                        \
    typedef Call name##_call;                                                                      \
    static void name##_body(const Call call);                                                      \
    static void name##_run(const void *arguments)                                                  \
    {                                                                                              \
        name##_body(*(const Call *)arguments);                                                     \
    }                                                                                              \
    static const ShimKernel name = {#name, name##_run, sizeof(Call), threads};                     \
    static void name##_body(const Call call)
#define ON_GPU static inline
#define UNROLL

void shim_sync_block(void);
void shim_sync_warp(void);
double shim_shuffle(double value, int lane);
void warp_multiply(float sums[4], const uint32_t a[4], uint32_t b0, uint32_t b1);

static inline float shim_float(uint32_t bits)
{
    float x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline uint32_t shim_round(float x)
{
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return isnan(x) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static inline uint32_t narrow_pair(float low, float high)
{
    return shim_round(low) | shim_round(high) << 16;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __shared__ static
#define __syncthreads shim_sync_block
#define __syncwarp shim_sync_warp
#define __shfl_sync(lanes, value, lane) ((__typeof__(value))shim_shuffle(value, lane))
#define __shfl_xor_sync(lanes, value, step)                                                        \
    __shfl_sync(lanes, value, (int)threadIdx.x % 32 ^ (step))
#define __uint_as_float shim_float
#define __expf expf
/* NOLINTEND(bugprone-reserved-identifier) */

#define CUDART_VERSION 13000

typedef enum {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorStubLibrary,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorLaunchFailure,
    cudaErrorNoKernelImageForDevice,
    cudaErrorUnsupportedPtxVersion,
    cudaErrorStreamCaptureInvalidated,
} cudaError_t;

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice };
enum { cudaStreamNonBlocking = 1, cudaStreamCaptureModeThreadLocal = 1 };

typedef struct ShimStream *cudaStream_t;
typedef struct ShimGraph *cudaGraph_t, *cudaGraphExec_t;

struct cudaPointerAttributes {
    int type;
};

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    int major, minor, multiProcessorCount;
};

const char *cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError(void);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *facts, int index);
cudaError_t cudaSetDevice(int index);

cudaError_t cudaMalloc(void **data, size_t size);
cudaError_t cudaFree(void *data);
cudaError_t cudaMallocHost(void **data, size_t size);
cudaError_t cudaFreeHost(void *data);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *facts, const void *data);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *data, int value, size_t size, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_size, cudaStream_t stream);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *ready, cudaGraph_t graph,
                                          unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready);

#endif
