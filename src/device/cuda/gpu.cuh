/* The CUDA device's state, and how its ops ask for work. Work is queued, and reaches the GPU when a
 * result is fetched or the queue is full. After a failure, which stays in `device.error`, nothing
 * more is queued, so an op needs no checks between its steps. */
#ifndef ASR_DEVICE_CUDA_GPU_CUH
#define ASR_DEVICE_CUDA_GPU_CUH

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <string.h>

#include "device/plugin.h"

typedef uint16_t Narrow; /* bfloat16 */

enum { WARP = 32, BLOCK_THREADS = 128, WIDEST_BLOCK = 1024, BLOCKS_PER_PROCESSOR = 16 };
enum { QUEUE_SIZE = 128 << 10, MOST_STAGES = 32, MOST_REPLAYS = 64, SCRATCH_AREAS = 6 };

typedef struct {
    void *data;
    size_t size;
} Area;

/* Pinned memory and its twin on the GPU, for the small arrays that calls point to. */
typedef struct {
    char *host, *twin;
    size_t size, used, sent;
} Stage;

typedef struct {
    void *host, *twin;
} Staged;

/* A queue that has run before, with its graph from the second time on. */
typedef struct {
    Area commands;
    cudaGraphExec_t graph;
    uint64_t last_use;
} CapturedGraph;

typedef struct {
    Device device;
    int index, processors;
    cudaStream_t stream;
    cublasHandle_t blas;
    void *workspace;
    double *square_sums;
    Area scratch[SCRATCH_AREAS];
    Stage stages[MOST_STAGES];
    Staged histories; /* of the latest cache attention, while they are staged */
    size_t history_room;
    CapturedGraph replays[MOST_REPLAYS];
    uint64_t flushes;
    int queued_count;
    size_t queued_size;
    char queue[QUEUE_SIZE];
} Gpu;

static inline bool gpu_ok(const Gpu *gpu)
{
    return gpu->device.error.status == ASR_OK;
}

/* These keep the first failure, and return whether this call succeeded. */
bool gpu_check(Gpu *gpu, cudaError_t status, const char *action);
bool gpu_check_blas(Gpu *gpu, cublasStatus_t status, const char *action);
void gpu_fail(Gpu *gpu, asr_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* ---- queue.cu ---- */

/* out[rows][columns] = a[rows][depth] b[depth][columns], or that added to it. */
typedef struct {
    const void *a, *b;
    float *out;
    int rows, columns, depth;
    int out_stride; /* 0 for `columns` */
    bool a_transposed, b_transposed, is_narrow, adds;
} Multiplication;

void gpu_multiply(Gpu *gpu, Multiplication product);
void gpu_launch(Gpu *gpu, const void *kernel, size_t blocks, int threads, const void *call,
                size_t size);

/* Queues are compared as bytes. Stray ones can only cost a graph, never a result. */
#if defined(__GNUC__) && __GNUC__ >= 11
#define CLEAR_PADDING(object) __builtin_clear_padding(object)
#else
#define CLEAR_PADDING(object) ((void)0)
#endif

#define LAUNCH(gpu, kernel, blocks, threads, arguments)                                            \
    do {                                                                                           \
        kernel##_call launched = arguments;                                                        \
        CLEAR_PADDING(&launched);                                                                  \
        gpu_launch(gpu, (const void *)&(kernel), blocks, threads, &launched, sizeof launched);     \
    } while (0)

static inline size_t blocks_for(const Gpu *gpu, size_t threads)
{
    return MIN(howmany(threads, BLOCK_THREADS), (size_t)gpu->processors * BLOCKS_PER_PROCESSOR);
}

/* For kernels that loop with BY_THREAD or BY_WARP. */
#define LAUNCH_THREADS(gpu, kernel, count, arguments)                                              \
    LAUNCH(gpu, kernel, blocks_for(gpu, count), BLOCK_THREADS, arguments)
#define LAUNCH_WARPS(gpu, kernel, count, arguments)                                                \
    LAUNCH_THREADS(gpu, kernel, (size_t)WARP *(count), arguments)

/* For a kernel that gives each row a block. */
static inline int threads_for_row(int columns)
{
    return MIN(roundup(howmany(columns, WARP), WARP), WIDEST_BLOCK);
}

void gpu_flush(Gpu *gpu);
void gpu_issue_queue(Gpu *gpu);

/* Waits for all work, and keeps what is staged. */
void gpu_drain(Gpu *gpu);

/* ---- graphs.cu ---- */

/* Runs the queue as a graph if it has been seen before. */
bool gpu_replay_queue(Gpu *gpu);
void gpu_free_replays(Gpu *gpu);

/* ---- storage.cu ---- */

/* One of an op's temporary arrays; NULL if it is empty or memory has run out. */
void *gpu_scratch(Gpu *gpu, int area, size_t size);

/* Room that the caller fills before it queues anything or asks for scratch. It lasts until the next
 * wait. Both are NULL if it is empty or memory has run out. */
Staged gpu_stage_room(Gpu *gpu, size_t size);

/* The GPU's copy of an optional array. */
const void *gpu_stage(Gpu *gpu, const void *values, size_t size);
Sequences gpu_stage_sequences(Gpu *gpu, Sequences sequences);
Guide gpu_stage_guide(Gpu *gpu, Guide guide, int rows);

/* Copies to ordinary memory, and waits. */
bool gpu_fetch(Gpu *gpu, void *to, const void *from, size_t size);
void gpu_free_storage(Gpu *gpu);

void *cuda_allocate(Device *device, size_t size);
size_t cuda_available(Device *device);
bool cuda_holds(Device *device, const void *data);
void cuda_wait(Device *device);

/* ---- Shared by the ops ---- */

static inline size_t count_cells(Tensor tensor)
{
    return (size_t)tensor.rows * (size_t)tensor.cols;
}

static inline int longest_of(Sequences sequences)
{
    int longest = 0;
    for (int s = 0; s < sequences.count; s++) longest = MAX(longest, sequence_length(sequences, s));
    return longest;
}

void gpu_narrow(Gpu *gpu, Narrow *to, const float *from, size_t count);
const Narrow *gpu_narrowed(Gpu *gpu, int area, const float *values, size_t count);
void cuda_pack(Device *device, void *packed, const float *values, size_t count);

/* A sum down many rows is taken in parts of `rows` each, which are then added in order. */
typedef struct {
    int count, rows;
} Parts;

enum { MOST_SQUARE_SUMS = 1024 };

Parts gpu_parts(int rows);

/* Adds the rows of parts[count][columns] to `out`, if there is one. */
void gpu_add_parts(Gpu *gpu, float *out, const float *parts, int count, int columns);

#define CUDA_ENTRY(name) __typeof__(*((DeviceTable *)0)->name) cuda_##name
#define CUDA_ENTRIES(name)                                                                         \
    CUDA_ENTRY(name);                                                                              \
    CUDA_ENTRY(name##_backward)

CUDA_ENTRY(reserve);
CUDA_ENTRY(release);
CUDA_ENTRY(clear);
CUDA_ENTRY(copy);
CUDA_ENTRIES(linear);
CUDA_ENTRIES(pointwise);
CUDA_ENTRIES(rotate);
CUDA_ENTRIES(depthwise);
CUDA_ENTRIES(depthwise_2d);
CUDA_ENTRIES(norm);
CUDA_ENTRIES(embed);
CUDA_ENTRIES(unfold);
CUDA_ENTRIES(attention);
CUDA_ENTRIES(score);
CUDA_ENTRIES(mix);
CUDA_ENTRIES(locate);
CUDA_ENTRIES(expect_stops);
CUDA_ENTRIES(chunk);
CUDA_ENTRY(map_guide);
CUDA_ENTRY(track);
CUDA_ENTRY(cross_entropy);
CUDA_ENTRY(ctc);
CUDA_ENTRY(sum_of_squares);
CUDA_ENTRY(adam);
CUDA_ENTRY(cross_kv_size);
CUDA_ENTRY(cross_kv_store);
CUDA_ENTRY(cross_kv_attention);
CUDA_ENTRY(cross_kv_scores);
CUDA_ENTRY(cache_attention);
CUDA_ENTRY(answer_queries);

#endif
