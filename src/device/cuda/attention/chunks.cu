/* Soft attention behind a monotonic stop; device/cpu/attention/chunks.c has the formulas. A warp
 * takes one row of all the heads that share a stop. */
#include "device/cuda/attention/maps.cuh"

enum { ROW_ARRAYS = 4, LOWEST_EXPONENT = -500 };

typedef struct {
    AttentionMap out;
    Tensor stops, scores;
    int stop_heads, width;
    bool backward;
    double *scratch; /* [warps in the grid][ROW_ARRAYS][the most keys] */
} Chunking;

typedef struct {
    double *terms, *totals, *shares, *spare;
    int length, width;
} GpuChunkRow;

/* Over the chunk that ends at a key. */
ON_GPU double sum_behind(const GpuChunkRow *row, const double *x, int key)
{
    double sum = 0;
    for (int j = MAX(key - row->width + 1, 0); j <= key; j++) sum += x[j];
    return sum;
}

/* Over the chunks that hold a key. */
ON_GPU double sum_ahead(const GpuChunkRow *row, const double *x, int key)
{
    double sum = 0;
    for (int k = key; k < MIN(key + row->width, row->length); k++) sum += x[k];
    return sum;
}

ON_GPU void weigh_chunks(const GpuChunkRow *row, const float *stops, const float *scores)
{
    float peak = -INFINITY;
    __syncwarp();
    IN_WARP (j, 0, row->length) peak = fmaxf(peak, scores[j]);
    peak = warp_max(peak);
    IN_WARP (j, 0, row->length)
        row->terms[j] = exp(fmax((double)LOWEST_EXPONENT, (double)scores[j] - peak));
    __syncwarp();
    IN_WARP (k, 0, row->length) {
        row->totals[k] = sum_behind(row, row->terms, k);
        row->shares[k] = stops[k] / row->totals[k];
    }
    __syncwarp();
}

/* The totals give way to each chunk's share times its mean. */
ON_GPU void chunks_backward(const GpuChunkRow *row, const float *above, float *of_stops,
                            float *of_scores)
{
    IN_WARP (j, 0, row->length) row->spare[j] = above[j] * row->terms[j];
    __syncwarp();
    IN_WARP (k, 0, row->length) {
        double mean = sum_behind(row, row->spare, k) / row->totals[k];
        if (of_stops) of_stops[k] += (float)mean;
        row->totals[k] = row->shares[k] * mean;
    }
    __syncwarp();
    if (!of_scores) return;
    IN_WARP (j, 0, row->length) {
        of_scores[j] += (float)(row->terms[j] * (above[j] * sum_ahead(row, row->shares, j) -
                                                 sum_ahead(row, row->totals, j)));
    }
}

KERNEL(spread_stops, Chunking)
{
    const AttentionMap *map = &call.out;
    size_t longest = map_longest(map);
    int served = map->heads / call.stop_heads;
    double *own = call.scratch + thread_in_grid() / WARP * ROW_ARRAYS * longest;
    BY_WARP (i, (size_t)map->cells.rows * call.stop_heads) {
        int length = keys_of_row(map, (int)(i / call.stop_heads));
        GpuChunkRow row = {own,    own + longest,          own + 2 * longest, own + 3 * longest,
                           length, MIN(call.width, length)};
        for (size_t head = i * served; head < (i + 1) * served; head++) {
            size_t at = head * longest;
            weigh_chunks(&row, call.stops.data + i * longest, call.scores.data + at);
            if (call.backward) {
                chunks_backward(&row, map->cells.grad + at,
                                call.stops.grad ? call.stops.grad + i * longest : NULL,
                                call.scores.grad ? call.scores.grad + at : NULL);
                continue;
            }
            IN_WARP (j, 0, length)
                map->cells.data[at + j] = (float)(row.terms[j] * sum_ahead(&row, row.shares, j));
        }
    }
}

static bool run_chunks(Gpu *gpu, const ChunkCall *call, bool backward)
{
    size_t rows = (size_t)call->out.cells.rows * call->stops.heads;
    size_t warps = blocks_for(gpu, rows * WARP) * (BLOCK_THREADS / WARP);
    size_t size = sizeof(double) * ROW_ARRAYS * (call->out.cells.cols / call->out.heads);
    Chunking work = {stage_map(gpu, call->out),
                     call->stops.cells,
                     call->scores.cells,
                     call->stops.heads,
                     call->width,
                     backward,
                     (double *)gpu_scratch(gpu, 0, warps * size)};
    LAUNCH_WARPS(gpu, spread_stops, rows, work);
    return gpu_ok(gpu);
}

bool cuda_chunk(Device *device, const ChunkCall *call)
{
    return run_chunks((Gpu *)device, call, false);
}

bool cuda_chunk_backward(Device *device, const ChunkCall *call)
{
    return run_chunks((Gpu *)device, call, true);
}
