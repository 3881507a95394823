/* The queue of kernels and products, and its way to the stream. */
#include "device/cuda/gpu.cuh"

/* Its arguments follow. Without a kernel they are a Multiplication. */
typedef struct {
    const void *kernel;
    unsigned blocks, threads;
    size_t size;
} QueuedLaunch;

static void enqueue(Gpu *gpu, QueuedLaunch command, const void *arguments)
{
    if (!gpu_ok(gpu)) return;
    size_t size = sizeof command + roundup(command.size, sizeof(void *));
    if (gpu->queued_size + size > QUEUE_SIZE) gpu_flush(gpu);
    char *place = (char *)memset(gpu->queue + gpu->queued_size, 0, size);
    memcpy(place, &command, sizeof command);
    memcpy(place + sizeof command, arguments, command.size);
    gpu->queued_size += size;
    gpu->queued_count++;
}

void gpu_launch(Gpu *gpu, const void *kernel, size_t blocks, int threads, const void *call,
                size_t size)
{
    QueuedLaunch command = {kernel, (unsigned)blocks, (unsigned)threads, size};
    if (blocks) enqueue(gpu, command, call);
}

void gpu_multiply(Gpu *gpu, Multiplication product)
{
    if (!product.out || !product.rows || !product.columns || !product.depth) return;
    CLEAR_PADDING(&product);
    QueuedLaunch command = {NULL, 0, 0, sizeof product};
    enqueue(gpu, command, &product);
}

/* cuBLAS reads by columns, so it is asked for out^T = b^T a^T. */
static bool issue_product(Gpu *gpu, const void *arguments)
{
    Multiplication product;
    memcpy(&product, arguments, sizeof product);
    float one = 1, kept = product.adds ? 1 : 0;
    cudaDataType type = product.is_narrow ? CUDA_R_16BF : CUDA_R_32F;
    cublasStatus_t status = cublasGemmEx(
        gpu->blas, product.b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
        product.a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, product.columns, product.rows,
        product.depth, &one, product.b, type,
        product.b_transposed ? product.depth : product.columns, product.a, type,
        product.a_transposed ? product.rows : product.depth, &kept, product.out, CUDA_R_32F,
        MAX(product.out_stride, product.columns), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    return gpu_check_blas(gpu, status, "multiply");
}

static bool issue_kernel(Gpu *gpu, QueuedLaunch command, void *arguments)
{
    dim3 grid = {command.blocks, 1, 1}, block = {command.threads, 1, 1};
    return gpu_check(gpu, cudaLaunchKernel(command.kernel, grid, block, &arguments, 0, gpu->stream),
                     "launch a kernel");
}

void gpu_issue_queue(Gpu *gpu)
{
    bool ok = true;
    for (char *next = gpu->queue; ok && next < gpu->queue + gpu->queued_size;) {
        QueuedLaunch command;
        memcpy(&command, next, sizeof command);
        next += sizeof command;
        ok = command.kernel ? issue_kernel(gpu, command, next) : issue_product(gpu, next);
        next += roundup(command.size, sizeof(void *));
    }
}

/* Staged arrays go outside any graph, so that one graph serves whatever they hold. */
static void send_stages(Gpu *gpu)
{
    for (Stage *stage = gpu->stages; stage < gpu->stages + MOST_STAGES; stage++) {
        if (stage->sent == stage->used) continue;
        gpu_check(gpu,
                  cudaMemcpyAsync(stage->twin + stage->sent, stage->host + stage->sent,
                                  stage->used - stage->sent, cudaMemcpyHostToDevice, gpu->stream),
                  "copy to the GPU");
        stage->sent = stage->used;
    }
}

void gpu_flush(Gpu *gpu)
{
    /* The choice of GPU belongs to a thread, and a device may pass between threads. */
    gpu_check(gpu, cudaSetDevice(gpu->index), "choose the GPU");
    send_stages(gpu);
    if (!gpu_replay_queue(gpu)) gpu_issue_queue(gpu);
    gpu->queued_size = 0;
    gpu->queued_count = 0;
}

void gpu_drain(Gpu *gpu)
{
    gpu_flush(gpu);
    gpu_check(gpu, cudaStreamSynchronize(gpu->stream), "run its kernels");
}
