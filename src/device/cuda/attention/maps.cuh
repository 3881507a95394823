/* Finding one's way in an AttentionMap. */
#ifndef ASR_DEVICE_CUDA_ATTENTION_MAPS_CUH
#define ASR_DEVICE_CUDA_ATTENTION_MAPS_CUH

#include "device/cuda/kernel.cuh"

static inline AttentionMap stage_map(Gpu *gpu, AttentionMap map)
{
    map.queries = gpu_stage_sequences(gpu, map.queries);
    map.keys = gpu_stage_sequences(gpu, map.keys);
    return map;
}

ON_GPU int map_longest(const AttentionMap *map)
{
    return map->cells.cols / map->heads;
}

/* The first cell of a query row's head. */
ON_GPU size_t map_at(const AttentionMap *map, int row, int head)
{
    return (size_t)row * map->cells.cols + (size_t)head * map_longest(map);
}

ON_GPU int keys_of_row(const AttentionMap *map, int row)
{
    return length_of(map->keys, sequence_at(map->queries, row));
}

/* One head of one sequence. */
typedef struct {
    int head, first_row, end_row, length;
} MapHead;

ON_GPU MapHead map_head(const AttentionMap *map, size_t index)
{
    int sequence = (int)(index / map->heads);
    MapHead head = {(int)(index % map->heads), map->queries.offsets[sequence],
                    map->queries.offsets[sequence + 1], length_of(map->keys, sequence)};
    return head;
}

/* In place, by a warp, whose lanes wrote the scores in the same order. */
ON_GPU void softmax_in_warp(float *scores, int begin, int end)
{
    float peak = -INFINITY, total = 0;
    IN_WARP (j, begin, end) peak = fmaxf(peak, scores[j]);
    peak = warp_max(peak);
    IN_WARP (j, begin, end) total += scores[j] = expf(scores[j] - peak);
    total = warp_sum(total);
    IN_WARP (j, begin, end) scores[j] /= total;
    __syncwarp();
}

/* The weight of a key in the row before, which is NULL for the first row. */
ON_GPU float weight_before(const float *before, int length, int key)
{
    if (key < 0 || key >= length) return 0;
    return before ? before[key] : (float)(key == 0);
}

/* What a filter's view of that row adds to a key's score. */
ON_GPU float location_term(Tensor filters, int head, const float *before, int length, int key)
{
    float sum = 0;
    for (int tap = 0; tap < filters.cols; tap++) {
        sum += filters.data[head * filters.cols + tap] *
               weight_before(before, length, key + tap - filters.cols / 2);
    }
    return LOCATION_GAIN * sum;
}

#endif
