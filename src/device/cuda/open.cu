/* The plug-in's entry: finds a GPU or says what is missing, and fills the tables. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/kernel.cuh"

enum { OLDEST_ARCHITECTURE = 8, WORKSPACE_SIZE = 32 << 20, BLOCKS_IN_MEMORY = 256 };

void gpu_fail(Gpu *gpu, asr_status status, const char *format, ...)
{
    if (!gpu_ok(gpu)) return;
    Error *error = &gpu->device.error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

bool gpu_check(Gpu *gpu, cudaError_t status, const char *action)
{
    if (status == cudaSuccess) return true;
    gpu_fail(gpu, ASR_ERROR_DEVICE, "CUDA could not %s: %s", action, cudaGetErrorString(status));
    return false;
}

bool gpu_check_blas(Gpu *gpu, cublasStatus_t status, const char *action)
{
    if (status == CUBLAS_STATUS_SUCCESS) return true;
    gpu_fail(gpu, ASR_ERROR_DEVICE, "cuBLAS could not %s: %s", action,
             cublasGetStatusString(status));
    return false;
}

static void cuda_destroy(Device *device)
{
    Gpu *gpu = (Gpu *)device;
    if (gpu->stream) {
        gpu_drain(gpu);
        gpu_free_replays(gpu);
        gpu_free_storage(gpu);
        if (gpu->blas) cublasDestroy(gpu->blas);
        cudaFree(gpu->workspace);
        cudaFree(gpu->square_sums);
        cudaStreamDestroy(gpu->stream);
    }
    free(gpu);
}

static const DeviceTable cuda_table = {
    .destroy = cuda_destroy,
    .reserve = cuda_reserve,
    .release = cuda_release,
    .clear = cuda_clear,
    .copy = cuda_copy,
    .linear = cuda_linear,
    .linear_backward = cuda_linear_backward,
    .pointwise = cuda_pointwise,
    .pointwise_backward = cuda_pointwise_backward,
    .rotate = cuda_rotate,
    .rotate_backward = cuda_rotate_backward,
    .depthwise = cuda_depthwise,
    .depthwise_backward = cuda_depthwise_backward,
    .depthwise_2d = cuda_depthwise_2d,
    .depthwise_2d_backward = cuda_depthwise_2d_backward,
    .norm = cuda_norm,
    .norm_backward = cuda_norm_backward,
    .embed = cuda_embed,
    .embed_backward = cuda_embed_backward,
    .unfold = cuda_unfold,
    .unfold_backward = cuda_unfold_backward,
    .attention = cuda_attention,
    .attention_backward = cuda_attention_backward,
    .score = cuda_score,
    .score_backward = cuda_score_backward,
    .mix = cuda_mix,
    .mix_backward = cuda_mix_backward,
    .locate = cuda_locate,
    .locate_backward = cuda_locate_backward,
    .expect_stops = cuda_expect_stops,
    .expect_stops_backward = cuda_expect_stops_backward,
    .chunk = cuda_chunk,
    .chunk_backward = cuda_chunk_backward,
    .map_guide = cuda_map_guide,
    .track = cuda_track,
    .cross_entropy = cuda_cross_entropy,
    .ctc = cuda_ctc,
    .sum_of_squares = cuda_sum_of_squares,
    .adam = cuda_adam,
    .cross_kv_size = cuda_cross_kv_size,
    .cross_kv_store = cuda_cross_kv_store,
    .cross_kv_attention = cuda_cross_kv_attention,
    .cross_kv_scores = cuda_cross_kv_scores,
    .cache_attention = cuda_cache_attention,
    .answer_queries = cuda_answer_queries,
};

static const OwnMemory cuda_memory = {cuda_allocate, cuda_available, cuda_holds,
                                      cuda_wait,     cuda_pack,      sizeof(Narrow)};

/* 0 after a failure. */
static int count_gpus(Gpu *gpu)
{
    int driver = 0, count = 0;
    cudaDriverGetVersion(&driver);
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count) return count;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!driver || status == cudaErrorStubLibrary) {
        gpu_fail(gpu, ASR_ERROR_DEVICE, "the NVIDIA driver (libcuda.so.1) is not installed");
    } else if (status == cudaErrorInsufficientDriver) {
        gpu_fail(gpu, ASR_ERROR_DEVICE,
                 "the NVIDIA driver is for CUDA %d.%d, and the plug-in needs %d; update the "
                 "driver, or build the plug-in with an older toolkit",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    } else if (status == cudaSuccess || status == cudaErrorNoDevice) {
        gpu_fail(gpu, ASR_ERROR_DEVICE, "the NVIDIA driver finds no GPU%s%s",
                 visible ? " with CUDA_VISIBLE_DEVICES=" : "", visible ? visible : "");
    } else {
        gpu_check(gpu, status, "list the GPUs");
    }
    return 0;
}

static bool choose_gpu(Gpu *gpu, int rank)
{
    int count = count_gpus(gpu);
    if (!count) return false;
    gpu->index = rank % count;
    struct cudaDeviceProp facts;
    if (!gpu_check(gpu, cudaGetDeviceProperties(&facts, gpu->index), "describe the GPU"))
        return false;
    if (facts.major < OLDEST_ARCHITECTURE) {
        gpu_fail(gpu, ASR_ERROR_DEVICE,
                 "GPU %d (%s) has compute capability %d.%d, and bf16 products need %d.0",
                 gpu->index, facts.name, facts.major, facts.minor, OLDEST_ARCHITECTURE);
        return false;
    }
    gpu->processors = facts.multiProcessorCount;
    gpu->device.block_size = facts.totalGlobalMem / BLOCKS_IN_MEMORY;
    snprintf(gpu->device.name, sizeof gpu->device.name, "GPU %d (%.64s)", gpu->index, facts.name);
    return gpu_check(gpu, cudaSetDevice(gpu->index), "use the GPU");
}

/* With a workspace of ours, cuBLAS allocates nothing inside a graph. Choosing a stream resets it.
 */
static bool start_gpu(Gpu *gpu)
{
    size_t size = MIN((size_t)WORKSPACE_SIZE, gpu->device.block_size);
    if (!gpu_check(gpu, cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking),
                   "create a stream"))
        return false;
    gpu->workspace = cuda_allocate(&gpu->device, size);
    gpu->square_sums = (double *)cuda_allocate(&gpu->device, MOST_SQUARE_SUMS * sizeof(double));
    return gpu_ok(gpu) && gpu_check_blas(gpu, cublasCreate(&gpu->blas), "start") &&
           gpu_check_blas(gpu, cublasSetStream(gpu->blas, gpu->stream), "take a stream") &&
           gpu_check_blas(gpu, cublasSetWorkspace(gpu->blas, gpu->workspace, size),
                          "take a workspace");
}

BOUNDED_KERNEL(idle_kernel, int, 32)
{
    (void)call;
}

/* Only a launch shows whether the driver can run, or else compile, the plug-in's code. */
static bool try_kernel(Gpu *gpu)
{
    int call = 0;
    void *arguments[] = {&call};
    dim3 grid = {1, 1, 1}, block = {32, 1, 1};
    cudaError_t status =
        cudaLaunchKernel((const void *)&idle_kernel, grid, block, arguments, 0, gpu->stream);
    if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorUnsupportedPtxVersion)
        return gpu_check(gpu, status, "launch a kernel");
    gpu_fail(gpu, ASR_ERROR_DEVICE,
             "the plug-in has no code that the driver can run on %s; build it with a CUDA_ARCH "
             "that names this GPU, or update the driver",
             gpu->device.name);
    return false;
}

static Device *cuda_open(int rank, Error *error)
{
    Gpu *gpu = (Gpu *)calloc(1, sizeof *gpu);
    if (!gpu) {
        error->status = ASR_ERROR_MEMORY;
        snprintf(error->message, sizeof error->message, "out of memory");
        return NULL;
    }
    gpu->device.table = &cuda_table;
    gpu->device.own_memory = &cuda_memory;
    if (choose_gpu(gpu, rank) && start_gpu(gpu) && try_kernel(gpu)) return &gpu->device;
    *error = gpu->device.error;
    cuda_destroy(&gpu->device);
    return NULL;
}

const Plugin asr_device_plugin = {PLUGIN_LAYOUT, ASR_VERSION, cuda_open};
