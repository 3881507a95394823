/* The expected alignment of hard monotonic attention; device/cpu/attention/stops.c has the
 * formulas. Rows follow from each other, so a warp takes a whole head, and solves a row 32 keys at
 * a time. */
#include "device/cuda/attention/maps.cuh"

typedef struct {
    AttentionMap out;
    Tensor energies;
    float *chances, *arrivals, *charges;
    StopTraining training;
    float *carried; /* a row for each head of each sequence */
} Stopping;

/* base/random.h, for the GPU. */
ON_GPU uint64_t mix_key(uint64_t key, uint64_t value)
{
    uint64_t z = key * 0xd1342543de82ef95U + (value + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

ON_GPU float normal_noise(uint64_t key, uint64_t index)
{
    double first = (double)(mix_key(key, 2 * index) >> 11) * 0x1p-53;
    double second = (double)(mix_key(key, 2 * index + 1) >> 11) * 0x1p-53;
    return sqrtf(-2 * logf((float)(1 - first))) * cosf((float)(2 * M_PI * second));
}

/* The keys from `begin` on are to be passed, up to `stop`. */
typedef struct {
    int begin, stop, end;
} GpuStopTarget;

ON_GPU GpuStopTarget target_of(const Stopping *call, MapHead head, int row)
{
    const int *targets = call->training.targets;
    GpuStopTarget target = {0, 0, 0};
    if (!targets || targets[row] < 0) return target;
    target.begin = row > head.first_row ? MAX(targets[row - 1], 0) : 0;
    target.stop = targets[row];
    target.end = MIN(target.stop + 1, head.length);
    return target;
}

KERNEL(find_chances, Stopping)
{
    const AttentionMap *map = &call.out;
    BY_WARP (i, (size_t)map->cells.rows * map->heads) {
        int row = (int)(i / map->heads);
        MapHead head =
            map_head(map, (size_t)sequence_at(map->queries, row) * map->heads + i % map->heads);
        GpuStopTarget target = target_of(&call, head, row);
        uint64_t key = mix_key(call.training.key, i);
        size_t at = map_at(map, row, head.head);
        float charge = 0;
        IN_WARP (j, 0, head.length) {
            float logit = call.energies.data[at + j] + STOP_OFFSET;
            if (call.training.noise > 0) logit += call.training.noise * normal_noise(key, j);
            call.chances[at + j] = sigmoid(logit);
            if (j >= target.begin && j < target.end)
                charge += fmaxf(j == target.stop ? -logit : logit, 0) + log1pf(expf(-fabsf(logit)));
        }
        charge = warp_sum(charge);
        if (!lane()) call.charges[2 * i + 1] = charge;
    }
}

/* Each lane in turn makes x = factor x + addend, from `*x` on. Returns the x that a lane is handed,
 * and leaves the last lane's result in `*x`. Nothing is divided, so an underflow loses no mass. */
ON_GPU float run_recurrence(float factor, float addend, float *x)
{
    for (int step = 1; step < WARP; step *= 2) {
        float earlier_factor = __shfl_sync(ALL_LANES, factor, MAX(lane() - step, 0));
        float earlier_addend = __shfl_sync(ALL_LANES, addend, MAX(lane() - step, 0));
        if (lane() < step) continue;
        addend += factor * earlier_addend;
        factor *= earlier_factor;
    }
    float first = *x, result = factor * first + addend;
    float handed = __shfl_sync(ALL_LANES, result, MAX(lane() - 1, 0));
    *x = __shfl_sync(ALL_LANES, result, WARP - 1);
    return lane() ? handed : first;
}

/* Returns what passes the last key. */
ON_GPU float scan_row(const Stopping *call, MapHead head, int row, float passed_before)
{
    size_t at = map_at(&call->out, row, head.head);
    float *out = call->out.cells.data + at;
    float moving = row == head.first_row ? 1 : 0, passed = 0;
    for (int first = 0; first < head.length; first += WARP) {
        int j = first + lane();
        bool inside = j < head.length, last = j == head.length - 1;
        float chance = inside ? call->chances[at + j] : 0;
        float before = inside && row > head.first_row ? out[j - call->out.cells.cols] : 0;
        float arrival = run_recurrence(1 - chance, (1 - chance) * before, &moving) + before;
        if (!inside) continue;
        if (last) {
            arrival = fmaxf(arrival - passed_before, 0);
            passed = (1 - chance) * arrival + passed_before;
        }
        call->arrivals[at + j] = arrival;
        out[j] = chance * arrival + passed;
    }
    return __shfl_sync(ALL_LANES, passed, (head.length - 1) % WARP);
}

KERNEL(expect_heads, Stopping)
{
    BY_WARP (index, (size_t)call.out.queries.count * call.out.heads) {
        MapHead head = map_head(&call.out, index);
        float passed = 0;
        for (int row = head.first_row; row < head.end_row; row++) {
            passed = scan_row(&call, head, row, passed);
            size_t at = 2 * ((size_t)row * call.out.heads + head.head);
            if (!lane()) call.charges[at] = row < head.end_row - 1 ? passed : 0;
        }
    }
}

/* The lanes run from the last key to the first. */
ON_GPU void scan_row_back(const Stopping *call, MapHead head, int row, float *carried)
{
    size_t at = map_at(&call->out, row, head.head);
    const float *above = call->out.cells.grad + at;
    bool is_last = row == head.end_row - 1;
    float of_passed = above[head.length - 1] + (is_last ? 0 : call->training.quantity_weight);
    GpuStopTarget target = target_of(call, head, row);
    float state = 0;
    for (int end = head.length; end > 0; end -= WARP) {
        int j = end - 1 - lane();
        float p = j >= 0 ? call->chances[at + j] : 0;
        float g = j >= 0 ? above[j] - of_passed + (is_last ? 0 : carried[j]) : 0;
        float onward = run_recurrence(1 - p, g * p, &state);
        if (j < 0) continue;
        float slope = call->arrivals[at + j] * (g - onward) * p * (1 - p);
        if (j >= target.begin && j < target.end)
            slope += call->training.target_weight * (p - (float)(j == target.stop));
        call->energies.grad[at + j] += slope;
        carried[j] = g * p + (1 - p) * onward;
    }
}

KERNEL(expect_heads_back, Stopping)
{
    BY_WARP (index, (size_t)call.out.queries.count * call.out.heads) {
        MapHead head = map_head(&call.out, index);
        for (int row = head.end_row - 1; row >= head.first_row; row--)
            scan_row_back(&call, head, row, call.carried + index * map_longest(&call.out));
    }
}

static Stopping describe_stops(Gpu *gpu, const StopCall *call)
{
    Stopping work = {stage_map(gpu, call->out),
                     call->energies.cells,
                     call->chances.cells.data,
                     call->arrivals.cells.data,
                     call->charges.data,
                     call->training,
                     NULL};
    work.training.targets =
        (const int *)gpu_stage(gpu, call->training.targets, call->out.cells.rows * sizeof(int));
    return work;
}

void cuda_expect_stops(Device *device, const StopCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Stopping work = describe_stops(gpu, call);
    LAUNCH_WARPS(gpu, find_chances, call->out.cells.rows * call->out.heads, work);
    LAUNCH_WARPS(gpu, expect_heads, call->out.queries.count * call->out.heads, work);
}

bool cuda_expect_stops_backward(Device *device, const StopCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Stopping work = describe_stops(gpu, call);
    int sequences = call->out.queries.count;
    work.carried = (float *)gpu_scratch(gpu, 0, sizeof(float) * sequences * call->out.cells.cols);
    LAUNCH_WARPS(gpu, expect_heads_back, sequences * call->out.heads, work);
    return gpu_ok(gpu);
}
