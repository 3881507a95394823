/* GPUs, streams and graphs. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/device/shim/shim.h"

enum { LARGEST_ARGUMENTS = 512 };

typedef struct {
    void (*run)(const void *);
    const ShimKernel *kernel; /* in place of `run` */
    unsigned blocks, threads;
    alignas(16) char arguments[LARGEST_ARGUMENTS];
} Work;

typedef struct ShimGraph {
    Work *items;
    size_t count, capacity;
} WorkList;

struct ShimStream {
    WorkList waiting, *captured;
    int gpu;
    long launches, graph_launches;
    cudaError_t failure;
};

static int current_gpu;

long shim_setting(const char *name, long preset)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : preset;
}

void shim_abort(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "CUDA shim: %s\n", message);
    abort();
}

const char *cudaGetErrorString(cudaError_t status)
{
    return status == cudaErrorLaunchFailure ? "unspecified launch failure" : "another failure";
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = (int)shim_setting("SHIM_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (shim_setting("SHIM_DRIVER", CUDART_VERSION) < CUDART_VERSION)
        return cudaErrorInsufficientDriver;
    *count = (int)shim_setting("SHIM_GPUS", 1);
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

/* With one processor, even small tests make a grid's threads take several turns. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *facts, int index)
{
    (void)index;
    *facts = (struct cudaDeviceProp){"host shim", .major = (int)shim_setting("SHIM_MAJOR", 8),
                                     .multiProcessorCount = 1};
    return cudaMemGetInfo(&(size_t){0}, &facts->totalGlobalMem);
}

cudaError_t cudaSetDevice(int index)
{
    current_gpu = index;
    return cudaSuccess;
}

/* ---- Streams ---- */

static void *new_zeros(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory) shim_abort("out of memory");
    return memory;
}

static Work *add_work(WorkList *list)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        Work *items = realloc(list->items, list->capacity * sizeof *items);
        if (!items) shim_abort("out of memory");
        list->items = items;
    }
    return &list->items[list->count++];
}

static Work *add_to_stream(cudaStream_t stream, const void *arguments, size_t size)
{
    if (size > LARGEST_ARGUMENTS) shim_abort("a call has %zu bytes", size);
    if (stream->gpu != current_gpu) shim_abort("a stream is used while another GPU is chosen");
    Work *work = add_work(stream->captured ? stream->captured : &stream->waiting);
    *work = (Work){0};
    memcpy(work->arguments, arguments, size);
    return work;
}

void shim_enqueue(cudaStream_t stream, void (*run)(const void *), const void *arguments,
                  size_t size)
{
    add_to_stream(stream, arguments, size)->run = run;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    (void)flags;
    *stream = new_zeros(sizeof **stream);
    (*stream)->gpu = current_gpu;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    /* Opening a device launches one. */
    if (shim_setting("SHIM_LOG", 0) && stream->launches > 1)
        fprintf(stderr, "GPU %d ran %ld kernels and %ld graphs\n", stream->gpu, stream->launches,
                stream->graph_launches);
    free(stream->waiting.items);
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    if (stream->captured) shim_abort("a stream is waited for during its capture");
    WorkList *list = &stream->waiting;
    if (!list->count) return stream->failure;
    shim_open_memory(true);
    for (Work *work = list->items; !stream->failure && work < list->items + list->count; work++) {
        if (work->kernel) {
            shim_run_grid(work->kernel, work->blocks, work->threads, work->arguments);
        } else {
            work->run(work->arguments);
        }
    }
    shim_open_memory(false);
    list->count = 0;
    return stream->failure;
}

typedef struct {
    void *to;
    const void *from;
    int value; /* where there is no `from` */
    size_t size;
} Transfer;

static void run_transfer(const void *arguments)
{
    const Transfer *transfer = arguments;
    if (transfer->from) {
        memcpy(transfer->to, transfer->from, transfer->size);
    } else {
        memset(transfer->to, transfer->value, transfer->size);
    }
}

cudaError_t cudaMemsetAsync(void *data, int value, size_t size, cudaStream_t stream)
{
    if (!shim_on_gpu(data, size)) shim_abort("cudaMemsetAsync strays from an allocation");
    shim_enqueue(stream, run_transfer, &(Transfer){data, NULL, value, size}, sizeof(Transfer));
    return cudaSuccess;
}

/* CUDA may leave any copy for later, whether or not the host's memory is pinned. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    bool inward = kind == cudaMemcpyHostToDevice;
    if (!shim_on_gpu(inward ? to : from, size) || shim_on_gpu(inward ? from : to, 1))
        shim_abort("cudaMemcpyAsync strays from an allocation, or has the wrong direction");
    shim_enqueue(stream, run_transfer, &(Transfer){to, from, 0, size}, sizeof(Transfer));
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_size, cudaStream_t stream)
{
    const ShimKernel *own = kernel;
    if (!grid.x || !block.x || block.x % 32 || block.x > own->most_threads || shared_size ||
        grid.y * grid.z * block.y * block.z != 1)
        shim_abort("%s: cannot launch %u blocks of %u", own->name, grid.x, block.x);
    if (shim_setting("SHIM_NO_CODE", 0)) return cudaErrorUnsupportedPtxVersion;
    shim_check_arguments(own, arguments[0]);
    Work *work = add_to_stream(stream, arguments[0], own->size);
    work->kernel = own;
    work->blocks = grid.x;
    work->threads = block.x;
    if (++stream->launches == shim_setting("SHIM_FAIL_AT", 0))
        stream->failure = cudaErrorLaunchFailure;
    return cudaSuccess;
}

/* ---- Graphs ---- */

static void add_all(WorkList *list, const WorkList *more)
{
    for (size_t i = 0; i < more->count; i++) *add_work(list) = more->items[i];
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int mode)
{
    (void)mode;
    stream->captured = new_zeros(sizeof *stream->captured);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    *graph = stream->captured;
    stream->captured = NULL;
    if (!shim_setting("SHIM_NO_GRAPHS", 0)) return cudaSuccess;
    cudaGraphDestroy(*graph);
    *graph = NULL;
    return cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *ready, cudaGraph_t graph,
                                          unsigned long long flags)
{
    (void)flags;
    *ready = new_zeros(sizeof **ready);
    add_all(*ready, graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream)
{
    add_all(&stream->waiting, ready);
    stream->graph_launches++;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    free(graph->items);
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready)
{
    return cudaGraphDestroy(ready);
}
