/* The CPU device's own state and the entries of its table. Work is cut into tasks by shape alone,
 * and each output belongs to one task, so results do not depend on the number of threads. */
#ifndef ASR_DEVICE_CPU_CPU_H
#define ASR_DEVICE_CPU_CPU_H

#include "base/pool.h"
#include "device/device.h"

/* The quantised rows that a worker's scratch still has from its last task. */
typedef struct {
    _Alignas(64) uint64_t product;
    int first;
} HeldRows;

typedef struct {
    Device device;
    Kernels kernels;
    Pool *pool;
    int threads;
    char *scratch;
    size_t scratch_size; /* of each worker */
    char *panels;        /* for the operand of a coarse product */
    size_t panels_size;
    uint64_t products; /* counts those in int8 */
} Cpu;

/* They lie at the end of each worker's scratch, beyond what is reserved. */
static inline HeldRows *cpu_held_rows(const Cpu *cpu, void *scratch)
{
    return (HeldRows *)((char *)scratch + cpu->scratch_size) - 1;
}

/* What a task is given: the device, and the call that it is part of. */
typedef void CpuTask(const Cpu *cpu, const void *call, int task, void *scratch);

void cpu_run(Device *device, CpuTask *run, const void *call, int count);

/* Gives every worker at least `size` bytes of scratch, aligned to 64. The bytes last until a
 * larger size is asked for. */
bool cpu_reserve_scratch(Device *device, size_t size);

/* Most loops over rows take this many in a task. */
enum { ROWS_PER_TASK = 64 };

static inline int task_end(int task, int rows)
{
    return MIN((task + 1) * ROWS_PER_TASK, rows);
}

static inline void add_floats(float *restrict out, const float *restrict x, int count)
{
    for (int i = 0; i < count; i++) out[i] += x[i];
}

static inline void add_float_products(float *restrict out, const float *a, const float *b,
                                      int count)
{
    for (int i = 0; i < count; i++) out[i] += a[i] * b[i];
}

/* Short runs far apart defeat the hardware's own prefetching.  */
static inline void fetch_rows(View view, int rows, int columns)
{
    for (int r = 0; r < rows; r++) {
        for (int c = 0; c < columns; c += 64 / sizeof(float))
            __builtin_prefetch(view_from(view, r, c).data, 0, 2);
    }
}

/* Finishes part of a row from its sums. */
void cpu_finish(const Kernels *kernels, const Finish *finish, const float *sums, int row,
                int column, int count);

/* Gives the residual its gradient, and turns a row of `out.grad` into that of the sums. */
void cpu_finish_backward(const Kernels *kernels, const Finish *finish, int row);

bool cpu_linear(Device *device, const LinearCall *call);
void cpu_linear_backward(Device *device, const LinearCall *call);
void cpu_pointwise(Device *device, const PointwiseCall *call);
void cpu_pointwise_backward(Device *device, const PointwiseCall *call);
void cpu_rotate(Device *device, const RotateCall *call);
void cpu_rotate_backward(Device *device, const RotateCall *call);
void cpu_depthwise(Device *device, const DepthwiseCall *call);
void cpu_depthwise_backward(Device *device, const DepthwiseCall *call);
void cpu_depthwise_2d(Device *device, const Depthwise2dCall *call);
void cpu_depthwise_2d_backward(Device *device, const Depthwise2dCall *call);
void cpu_norm(Device *device, const NormCall *call);
bool cpu_norm_backward(Device *device, const NormCall *call);
void cpu_embed(Device *device, const EmbedCall *call);
void cpu_embed_backward(Device *device, const EmbedCall *call);
void cpu_unfold(Device *device, const UnfoldCall *call);
void cpu_unfold_backward(Device *device, const UnfoldCall *call);
bool cpu_attention(Device *device, const AttentionCall *call);
bool cpu_attention_backward(Device *device, const AttentionCall *call);
void cpu_score(Device *device, const ScoreCall *call);
void cpu_score_backward(Device *device, const ScoreCall *call);
void cpu_mix(Device *device, const MixCall *call);
void cpu_mix_backward(Device *device, const MixCall *call);
void cpu_locate(Device *device, const LocateCall *call);
void cpu_locate_backward(Device *device, const LocateCall *call);
void cpu_expect_stops(Device *device, const StopCall *call);
bool cpu_expect_stops_backward(Device *device, const StopCall *call);
bool cpu_chunk(Device *device, const ChunkCall *call);
bool cpu_chunk_backward(Device *device, const ChunkCall *call);
bool cpu_map_guide(Device *device, const MapGuideCall *call);
bool cpu_track(Device *device, const TrackCall *call);
bool cpu_cross_entropy(Device *device, const CrossEntropyCall *call);
bool cpu_ctc(Device *device, const CtcCall *call);
void cpu_tdt_scores(Device *device, const TdtCall *call);
void cpu_tdt_gradient(Device *device, const TdtCall *call);
double cpu_sum_of_squares(Device *device, const float *values, size_t count);
void cpu_adam(Device *device, const AdamCall *call);
size_t cpu_cross_kv_size(const CrossKv *kv);
bool cpu_cross_kv_store(Device *device, const CrossKv *memory, Tensor keys, Tensor values);
bool cpu_cross_kv_attention(Device *device, const CrossKvAttentionCall *call);
bool cpu_cross_kv_scores(Device *device, const CrossKv *memory, Tensor queries, int head,
                         float *out);
bool cpu_cache_attention(Device *device, const CacheAttentionCall *call);

#endif
