#include "device/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/pages.h"

typedef struct {
    const Cpu *cpu;
    CpuTask *run;
    const void *call;
} ParallelLoop;

static void run_task(void *job, int task, int worker)
{
    const ParallelLoop *loop = job;
    loop->run(loop->cpu, loop->call, task, loop->cpu->scratch + worker * loop->cpu->scratch_size);
}

void cpu_run(Device *device, CpuTask *run, const void *call, int count)
{
    Cpu *cpu = (Cpu *)device;
    pool_run(cpu->pool, run_task, &(ParallelLoop){cpu, run, call}, count);
}

bool cpu_reserve_scratch(Device *device, size_t size)
{
    Cpu *cpu = (Cpu *)device;
    size += sizeof(HeldRows);
    if (size <= cpu->scratch_size) return true;
    size = roundup(size, (size_t)1 << 20);
    char *scratch = pages_reserve(size * cpu->threads, PAGES_SPARSE);
    if (!scratch) return false;
    pages_release(cpu->scratch, cpu->scratch_size * cpu->threads);
    cpu->scratch = scratch;
    cpu->scratch_size = size;
    return true;
}

static void destroy(Device *device)
{
    Cpu *cpu = (Cpu *)device;
    pool_free(cpu->pool);
    pages_release(cpu->scratch, cpu->scratch_size * cpu->threads);
    pages_release(cpu->panels, cpu->panels_size);
    free(cpu);
}

static void *reserve(Device *device, size_t size)
{
    (void)device;
    return pages_reserve(size, PAGES_SPARSE);
}

static void release(Device *device, void *data, size_t size)
{
    (void)device;
    pages_release(data, size);
}

enum { BYTES_PER_TASK = 128 << 10 };

typedef struct {
    char *to;
    const char *from; /* NULL for zeros */
    size_t size;
} Transfer;

static void transfer_part(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const Transfer *call = argument;
    size_t at = (size_t)task * BYTES_PER_TASK, size = MIN(BYTES_PER_TASK, call->size - at);
    if (call->from) {
        memcpy(call->to + at, call->from + at, size);
    } else {
        memset(call->to + at, 0, size);
    }
}

static void clear(Device *device, void *data, size_t size)
{
    cpu_run(device, transfer_part, &(Transfer){data, NULL, size},
            (int)howmany(size, BYTES_PER_TASK));
}

static void copy(Device *device, void *to, const void *from, size_t size)
{
    uintptr_t target = (uintptr_t)to, source = (uintptr_t)from;
    if (MAX(target, source) - MIN(target, source) < size) {
        memmove(to, from, size);
    } else {
        cpu_run(device, transfer_part, &(Transfer){to, from, size},
                (int)howmany(size, BYTES_PER_TASK));
    }
}

typedef struct {
    Tensor logits;
    Query *queries;
} QueryBatch;

static void answer_query(const Cpu *cpu, const void *argument, int row, void *scratch)
{
    (void)scratch;
    const QueryBatch *call = argument;
    query_answer(&call->queries[row], &cpu->kernels, tensor_row(call->logits, row),
                 call->logits.cols);
}

static void answer_queries(Device *device, Tensor logits, Query *queries)
{
    cpu_run(device, answer_query, &(QueryBatch){logits, queries}, logits.rows);
}

static const DeviceTable table = {
    .destroy = destroy,
    .reserve = reserve,
    .release = release,
    .clear = clear,
    .copy = copy,
    .linear = cpu_linear,
    .linear_backward = cpu_linear_backward,
    .pointwise = cpu_pointwise,
    .pointwise_backward = cpu_pointwise_backward,
    .rotate = cpu_rotate,
    .rotate_backward = cpu_rotate_backward,
    .depthwise = cpu_depthwise,
    .depthwise_backward = cpu_depthwise_backward,
    .depthwise_2d = cpu_depthwise_2d,
    .depthwise_2d_backward = cpu_depthwise_2d_backward,
    .norm = cpu_norm,
    .norm_backward = cpu_norm_backward,
    .embed = cpu_embed,
    .embed_backward = cpu_embed_backward,
    .unfold = cpu_unfold,
    .unfold_backward = cpu_unfold_backward,
    .attention = cpu_attention,
    .attention_backward = cpu_attention_backward,
    .score = cpu_score,
    .score_backward = cpu_score_backward,
    .mix = cpu_mix,
    .mix_backward = cpu_mix_backward,
    .locate = cpu_locate,
    .locate_backward = cpu_locate_backward,
    .expect_stops = cpu_expect_stops,
    .expect_stops_backward = cpu_expect_stops_backward,
    .chunk = cpu_chunk,
    .chunk_backward = cpu_chunk_backward,
    .map_guide = cpu_map_guide,
    .track = cpu_track,
    .cross_entropy = cpu_cross_entropy,
    .ctc = cpu_ctc,
    .tdt_scores = cpu_tdt_scores,
    .tdt_gradient = cpu_tdt_gradient,
    .sum_of_squares = cpu_sum_of_squares,
    .adam = cpu_adam,
    .cross_kv_size = cpu_cross_kv_size,
    .cross_kv_store = cpu_cross_kv_store,
    .cross_kv_attention = cpu_cross_kv_attention,
    .cross_kv_scores = cpu_cross_kv_scores,
    .cache_attention = cpu_cache_attention,
    .answer_queries = answer_queries,
};

Device *cpu_device_create(int threads, Error *error)
{
    Cpu *cpu = allocate(1, sizeof *cpu, error);
    if (!cpu) return NULL;
    cpu->device.table = &table;
    cpu->threads = threads = pool_threads_that_fit(threads);
    if (kernels_init(&cpu->kernels, error)) cpu->pool = pool_create(threads, error);
    if (cpu->pool && (cpu_reserve_scratch(&cpu->device, 1) || FAIL_MEMORY(error)))
        return &cpu->device;
    destroy(&cpu->device);
    return NULL;
}
