/* Location-aware attention. Rows follow from each other, so a warp takes a whole head. */
#include "device/cuda/attention/maps.cuh"

typedef struct {
    AttentionMap out;
    Tensor scores, filters;
    float *filter_parts; /* [sequences][heads][taps] */
} Locating;

ON_GPU const float *row_before(const AttentionMap *map, MapHead head, int row)
{
    return row > head.first_row ? map->cells.data + map_at(map, row - 1, head.head) : NULL;
}

KERNEL(locate_heads, Locating)
{
    BY_WARP (index, (size_t)call.out.queries.count * call.out.heads) {
        MapHead head = map_head(&call.out, index);
        for (int row = head.first_row; row < head.end_row; row++) {
            size_t at = map_at(&call.out, row, head.head);
            const float *before = row_before(&call.out, head, row);
            IN_WARP (j, 0, head.length) {
                call.out.cells.data[at + j] =
                    call.scores.data[at + j] +
                    location_term(call.filters, head.head, before, head.length, j);
            }
            softmax_in_warp(call.out.cells.data + at, 0, head.length);
        }
    }
}

/* A row's slopes go to the filter, and to the row before it, whose turn comes next. */
ON_GPU void pass_slopes_back(const Locating *call, MapHead head, int row, float *of_filter)
{
    int taps = call->filters.cols;
    const float *before = row_before(&call->out, head, row);
    const float *filter = call->filters.data + head.head * taps;
    float *slopes = call->out.cells.grad + map_at(&call->out, row, head.head);
    IN_WARP (tap, 0, taps) {
        float sum = 0;
        for (int j = 0; j < head.length; j++)
            sum += slopes[j] * weight_before(before, head.length, j + tap - taps / 2);
        of_filter[tap] += LOCATION_GAIN * sum;
    }
    if (!before) return;
    IN_WARP (key, 0, head.length) {
        float sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum += filter[tap] * weight_before(slopes, head.length, key - tap + taps / 2);
        slopes[key - call->out.cells.cols] += LOCATION_GAIN * sum;
    }
}

/* Through the softmax, the slopes are P (dP - sum(P dP)). */
KERNEL(locate_heads_back, Locating)
{
    BY_WARP (index, (size_t)call.out.queries.count * call.out.heads) {
        MapHead head = map_head(&call.out, index);
        float *of_filter = call.filter_parts + index * call.filters.cols;
        IN_WARP (tap, 0, call.filters.cols) of_filter[tap] = 0;
        for (int row = head.end_row - 1; row >= head.first_row; row--) {
            size_t at = map_at(&call.out, row, head.head);
            float *weights = call.out.cells.data + at, *slopes = call.out.cells.grad + at;
            float expected = 0;
            IN_WARP (j, 0, head.length) expected += weights[j] * slopes[j];
            expected = warp_sum(expected);
            IN_WARP (j, 0, head.length) {
                slopes[j] = weights[j] * (slopes[j] - expected);
                if (call.scores.grad) call.scores.grad[at + j] += slopes[j];
            }
            __syncwarp();
            pass_slopes_back(&call, head, row, of_filter);
        }
    }
}

void cuda_locate(Device *device, const LocateCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Locating work = {stage_map(gpu, call->out), call->scores.cells, call->filters, NULL};
    LAUNCH_WARPS(gpu, locate_heads, call->out.queries.count * call->out.heads, work);
}

void cuda_locate_backward(Device *device, const LocateCall *call)
{
    Gpu *gpu = (Gpu *)device;
    int sequences = call->out.queries.count;
    Locating work = {stage_map(gpu, call->out), call->scores.cells, call->filters,
                     (float *)gpu_scratch(gpu, 0, sequences * tensor_size(call->filters))};
    LAUNCH_WARPS(gpu, locate_heads_back, sequences * call->out.heads, work);
    gpu_add_parts(gpu, call->filters.grad, work.filter_parts, sequences,
                  (int)count_cells(call->filters));
}
