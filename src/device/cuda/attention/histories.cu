/* A decoder step's attention to its own cache, for narrow heads of 64. A warp takes one row and
 * head, and each eight lanes one entry at a time, so that a key or a value is one whole read. */
#include "device/cuda/attention/attention.cuh"

enum {
    HISTORY_HEAD = 64,
    LANE_COLUMNS = sizeof(uint4) / sizeof(Narrow),
    ENTRY_LANES = HISTORY_HEAD / LANE_COLUMNS,
    WARP_ENTRIES = WARP / ENTRY_LANES
};

bool histories_fit(const Attending *call)
{
    return call->narrow_keys && call->width == call->heads * HISTORY_HEAD;
}

ON_GPU void load_columns(const void *entries, size_t at, float out[LANE_COLUMNS])
{
    uint4 loaded = *(const uint4 *)((const Narrow *)entries + at);
    const uint32_t pairs[] = {loaded.x, loaded.y, loaded.z, loaded.w};
    UNROLL
    for (int i = 0; i < LANE_COLUMNS; i++) out[i] = widen((Narrow)(pairs[i / 2] >> i % 2 * 16));
}

/* Over the lanes that have the same columns. */
ON_GPU float sum_over_entries(float x)
{
    for (int step = ENTRY_LANES; step < WARP; step *= 2) x += __shfl_xor_sync(ALL_LANES, x, step);
    return x;
}

ON_GPU void attend_history(const Attending *call, const AttentionSpan *span, int head)
{
    size_t column = (size_t)head * HISTORY_HEAD + lane() % ENTRY_LANES * LANE_COLUMNS;
    size_t own = (size_t)span->first_query * call->width + column;
    float query[LANE_COLUMNS], sums[LANE_COLUMNS] = {0}, peak = NO_PEAK, total = 0;
    UNROLL
    for (int i = 0; i < LANE_COLUMNS; i++)
        query[i] = ((const float *)call->queries)[own + i] * head_scale(call);
    for (int first = 0; first < span->length; first += WARP_ENTRIES) {
        int key = first + lane() / ENTRY_LANES;
        size_t at = (size_t)span->history[MIN(key, span->length - 1)] * call->key_stride + column;
        float keys[LANE_COLUMNS], values[LANE_COLUMNS];
        load_columns(span->keys, at, keys);
        load_columns(span->values, at, values);
        float score = dot(query, keys, LANE_COLUMNS);
        for (int step = 1; step < ENTRY_LANES; step *= 2)
            score += __shfl_xor_sync(ALL_LANES, score, step);
        if (key >= span->length) score = -INFINITY;
        float higher = fmaxf(peak, score), fade = expf(peak - higher),
              weight = expf(score - higher);
        peak = higher;
        total = total * fade + weight;
        UNROLL
        for (int i = 0; i < LANE_COLUMNS; i++) sums[i] = sums[i] * fade + weight * values[i];
    }
    float share = expf(peak - warp_max(peak));
    share /= sum_over_entries(total * share);
    UNROLL
    for (int i = 0; i < LANE_COLUMNS; i++) {
        float sum = sum_over_entries(sums[i] * share);
        if (lane() < ENTRY_LANES) call->out[own + i] = sum;
    }
}

KERNEL(attend_histories, Attending)
{
    BY_WARP (index, (size_t)call.span_count * call.heads)
        attend_history(&call, &call.spans[index / call.heads], (int)(index % call.heads));
}

void histories_attend(Gpu *gpu, Attending call)
{
    LAUNCH_WARPS(gpu, attend_histories, (size_t)call.span_count * call.heads, call);
}
