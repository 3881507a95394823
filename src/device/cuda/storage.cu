/* The GPU's memory, and the ways into and out of it. */
#include "device/cuda/kernel.cuh"

enum { FIRST_STAGE_SIZE = 256 << 10, STAGE_ALIGNMENT = 16, LARGEST_STAGED_COPY = 128 << 10 };

size_t cuda_available(Device *device)
{
    size_t available = 0, total = 0;
    cudaSetDevice(((Gpu *)device)->index);
    cudaMemGetInfo(&available, &total);
    return available;
}

void *cuda_allocate(Device *device, size_t size)
{
    Gpu *gpu = (Gpu *)device;
    void *data = NULL;
    cudaSetDevice(gpu->index);
    cudaError_t status = cudaMalloc(&data, MAX(size, 1));
    if (status != cudaErrorMemoryAllocation)
        return gpu_check(gpu, status, "allocate memory") ? data : NULL;
    cudaGetLastError();
    gpu_fail(gpu, ASR_ERROR_MEMORY, "out of GPU memory, with %.1f MB free and %.1f MB more needed",
             (double)cuda_available(device) / 1e6, (double)size / 1e6);
    return NULL;
}

void *cuda_reserve(Device *device, size_t size)
{
    Gpu *gpu = (Gpu *)device;
    void *data = cuda_allocate(device, size);
    if (data) gpu_check(gpu, cudaMemsetAsync(data, 0, size, gpu->stream), "clear memory");
    return data;
}

void cuda_release(Device *device, void *data, size_t size)
{
    (void)size;
    if (!data) return;
    gpu_drain((Gpu *)device);
    cudaFree(data);
}

bool cuda_holds(Device *device, const void *data)
{
    struct cudaPointerAttributes facts;
    cudaSetDevice(((Gpu *)device)->index);
    return cudaPointerGetAttributes(&facts, data) == cudaSuccess &&
           facts.type == cudaMemoryTypeDevice;
}

void *gpu_scratch(Gpu *gpu, int area, size_t size)
{
    Area *scratch = &gpu->scratch[area];
    if (size > scratch->size) {
        size_t grown = MAX(size, scratch->size + scratch->size / 4);
        cuda_release(&gpu->device, scratch->data, scratch->size);
        scratch->data = cuda_allocate(&gpu->device, grown);
        scratch->size = scratch->data ? grown : 0;
    }
    return size ? scratch->data : NULL;
}

/* ---- Staging ---- */

static bool open_stage(Gpu *gpu, Stage *stage, size_t size)
{
    void *host = NULL, *twin = cuda_allocate(&gpu->device, size);
    if (!twin) return false;
    if (!gpu_check(gpu, cudaMallocHost(&host, size), "pin memory")) {
        cudaFree(twin);
        return false;
    }
    stage->host = (char *)host;
    stage->twin = (char *)twin;
    stage->size = size;
    return true;
}

Staged gpu_stage_room(Gpu *gpu, size_t size)
{
    Staged room = {NULL, NULL};
    size = roundup(size, STAGE_ALIGNMENT);
    for (int i = 0; size && gpu_ok(gpu) && i < MOST_STAGES; i++) {
        Stage *stage = &gpu->stages[i];
        if (!stage->size && !open_stage(gpu, stage, MAX(size, (size_t)FIRST_STAGE_SIZE << i)))
            break;
        if (size > stage->size - stage->used) continue;
        room.host = stage->host + stage->used;
        room.twin = stage->twin + stage->used;
        stage->used += size;
        break;
    }
    return room;
}

const void *gpu_stage(Gpu *gpu, const void *values, size_t size)
{
    Staged room = gpu_stage_room(gpu, values ? size : 0);
    if (room.host && values) memcpy(room.host, values, size);
    return room.twin;
}

Sequences gpu_stage_sequences(Gpu *gpu, Sequences sequences)
{
    sequences.offsets =
        (const int *)gpu_stage(gpu, sequences.offsets, (sequences.count + 1) * sizeof(int));
    return sequences;
}

Guide gpu_stage_guide(Gpu *gpu, Guide guide, int rows)
{
    size_t size = guide.heads ? rows * sizeof(float) : 0;
    guide.centres = (const float *)gpu_stage(gpu, guide.centres, size);
    guide.widths = (const float *)gpu_stage(gpu, guide.widths, size);
    guide.chosen = (const bool *)gpu_stage(gpu, guide.chosen, guide.heads * sizeof(bool));
    return guide;
}

void cuda_wait(Device *device)
{
    Gpu *gpu = (Gpu *)device;
    gpu_drain(gpu);
    for (int i = 0; i < MOST_STAGES; i++) gpu->stages[i].used = gpu->stages[i].sent = 0;
    gpu->history_room = 0;
}

void gpu_free_storage(Gpu *gpu)
{
    for (int i = 0; i < SCRATCH_AREAS; i++) cudaFree(gpu->scratch[i].data);
    for (Stage *stage = gpu->stages; stage < gpu->stages + MOST_STAGES && stage->size; stage++) {
        cudaFree(stage->twin);
        cudaFreeHost(stage->host);
    }
}

/* ---- Copies ---- */

typedef struct {
    void *to;
    const void *from; /* NULL for zeros */
    size_t size;
} Move;

KERNEL(move_bytes, Move)
{
    if (((uintptr_t)call.to | (uintptr_t)call.from | call.size) % sizeof(uint32_t)) {
        BY_THREAD (i, call.size)
            ((uint8_t *)call.to)[i] = call.from ? ((const uint8_t *)call.from)[i] : 0;
        return;
    }
    BY_THREAD (i, call.size / sizeof(uint32_t))
        ((uint32_t *)call.to)[i] = call.from ? ((const uint32_t *)call.from)[i] : 0;
}

static void queue_move(Gpu *gpu, void *to, const void *from, size_t size)
{
    Move move = {to, from, size};
    LAUNCH_THREADS(gpu, move_bytes, howmany(size, sizeof(uint32_t)), move);
}

void cuda_clear(Device *device, void *data, size_t size)
{
    queue_move((Gpu *)device, data, NULL, size);
}

static void transfer(Gpu *gpu, void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    gpu_flush(gpu);
    if (size && gpu_ok(gpu))
        gpu_check(gpu, cudaMemcpyAsync(to, from, size, kind, gpu->stream), "copy");
}

bool gpu_fetch(Gpu *gpu, void *to, const void *from, size_t size)
{
    transfer(gpu, to, from, size, cudaMemcpyDeviceToHost);
    cuda_wait(&gpu->device);
    return gpu_ok(gpu);
}

/* The caller may reuse `from` at once, and CUDA does not promise to have read even ordinary memory
 * before the stream is waited for. */
static void send_directly(Gpu *gpu, void *to, const void *from, size_t size)
{
    transfer(gpu, to, from, size, cudaMemcpyHostToDevice);
    gpu_drain(gpu);
}

static void upload(Gpu *gpu, void *to, const void *from, size_t size)
{
    if (size > LARGEST_STAGED_COPY) {
        send_directly(gpu, to, from, size);
    } else {
        queue_move(gpu, to, gpu_stage(gpu, from, size), size);
    }
}

void cuda_copy(Device *device, void *to, const void *from, size_t size)
{
    Gpu *gpu = (Gpu *)device;
    uintptr_t target = (uintptr_t)to, source = (uintptr_t)from;
    if (!size) return;
    if (!cuda_holds(device, to)) {
        gpu_fetch(gpu, to, from, size);
    } else if (!cuda_holds(device, from)) {
        upload(gpu, to, from, size);
    } else if (MAX(target, source) - MIN(target, source) >= size) {
        queue_move(gpu, to, from, size);
    } else {
        void *between = gpu_scratch(gpu, 0, size);
        queue_move(gpu, between, from, size);
        queue_move(gpu, to, between, size);
    }
}

/* ---- Rounding to 16 bits ---- */

typedef struct {
    Narrow *to;
    const float *from;
    size_t count;
} Narrowing;

KERNEL(narrow_values, Narrowing)
{
    BY_THREAD (i, call.count) call.to[i] = narrow(call.from[i]);
}

void gpu_narrow(Gpu *gpu, Narrow *to, const float *from, size_t count)
{
    Narrowing narrowing = {to, from, count};
    LAUNCH_THREADS(gpu, narrow_values, count, narrowing);
}

const Narrow *gpu_narrowed(Gpu *gpu, int area, const float *values, size_t count)
{
    Narrow *out = (Narrow *)gpu_scratch(gpu, area, count * sizeof *out);
    gpu_narrow(gpu, out, values, count);
    return out;
}

void cuda_pack(Device *device, void *packed, const float *values, size_t count)
{
    Gpu *gpu = (Gpu *)device;
    float *wide = (float *)gpu_scratch(gpu, 0, count * sizeof *wide);
    send_directly(gpu, wide, values, count * sizeof *wide);
    gpu_narrow(gpu, (Narrow *)packed, wide, count);
}
