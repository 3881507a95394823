/* Into a map and out of it, and the guide's charge on one. Both passes of scoring and mixing are
 * made of three products, each of which finds one of its operands from the other two. */
#include "device/cuda/attention/maps.cuh"

#include "device/cuda/attention/attention.cuh"

typedef struct {
    AttentionMap map;
    float *cells, *by_query, *by_key; /* [query rows][width] and [key rows][width] */
    int key_rows, width;
    float scale;
    const float *head_scales; /* optional */
    bool adds;
} MapProduct;

ON_GPU void store_product(const MapProduct *call, int head, float sum, float *out)
{
    sum *= call->head_scales ? call->head_scales[head] : call->scale;
    *out = call->adds ? *out + sum : sum;
}

KERNEL(find_cells, MapProduct)
{
    const AttentionMap *map = &call.map;
    int size = call.width / map->heads;
    BY_THREAD (i, cell_count(map->cells)) {
        size_t row = i / map->cells.cols, key = i % map_longest(map);
        int head = (int)(i % map->cells.cols) / map_longest(map);
        int sequence = sequence_at(map->queries, (int)row);
        if ((int)key >= length_of(map->keys, sequence)) continue;
        key += map->keys.offsets[sequence];
        float sum = dot(call.by_query + row * call.width + head * size,
                        call.by_key + key * call.width + head * size, size);
        store_product(&call, head, sum, &call.cells[i]);
    }
}

KERNEL(find_query_rows, MapProduct)
{
    const AttentionMap *map = &call.map;
    size_t width = call.width;
    BY_THREAD (i, map->cells.rows * width) {
        int row = (int)(i / width), head = (int)(i % width) / (call.width / map->heads);
        const int *keys = map->keys.offsets + sequence_at(map->queries, row);
        const float *weights = call.cells + map_at(map, row, head);
        float sum = 0;
        for (int key = keys[0]; key < keys[1]; key++)
            sum += weights[key - keys[0]] * call.by_key[key * width + i % width];
        store_product(&call, head, sum, &call.by_query[i]);
    }
}

KERNEL(find_key_rows, MapProduct)
{
    const AttentionMap *map = &call.map;
    size_t width = call.width;
    BY_THREAD (i, call.key_rows * width) {
        int sequence = sequence_at(map->keys, (int)(i / width));
        int key = (int)(i / width) - map->keys.offsets[sequence];
        int head = (int)(i % width) / (call.width / map->heads);
        const int *rows = map->queries.offsets + sequence;
        float sum = 0;
        for (int row = rows[0]; row < rows[1]; row++)
            sum +=
                call.cells[map_at(map, row, head) + key] * call.by_query[row * width + i % width];
        store_product(&call, head, sum, &call.by_key[i]);
    }
}

typedef enum { FIND_CELLS, FIND_QUERY_ROWS, FIND_KEY_ROWS } Unknown;

/* Does nothing if an operand is an unwanted gradient. */
static void multiply_map(Gpu *gpu, MapProduct product, Unknown unknown, float *cells,
                         float *by_query, float *by_key)
{
    if (!cells || !by_query || !by_key) return;
    product.cells = cells;
    product.by_query = by_query;
    product.by_key = by_key;
    size_t width = product.width;
    if (unknown == FIND_CELLS)
        LAUNCH_THREADS(gpu, find_cells, count_cells(product.map.cells), product);
    if (unknown == FIND_QUERY_ROWS)
        LAUNCH_THREADS(gpu, find_query_rows, product.map.cells.rows * width, product);
    if (unknown == FIND_KEY_ROWS)
        LAUNCH_THREADS(gpu, find_key_rows, product.key_rows * width, product);
}

static MapProduct describe_product(Gpu *gpu, AttentionMap map, int width, bool adds)
{
    MapProduct product = {.map = stage_map(gpu, map),
                          .key_rows = map.keys.offsets[map.keys.count],
                          .width = width,
                          .scale = 1,
                          .adds = adds};
    return product;
}

static MapProduct describe_scoring(Gpu *gpu, const ScoreCall *call, bool adds)
{
    MapProduct product = describe_product(gpu, call->map, call->keys.cols, adds);
    int size = call->keys.cols / call->map.heads;
    product.scale = 1 / sqrtf((float)size);
    return product;
}

void cuda_score(Device *device, const ScoreCall *call)
{
    Gpu *gpu = (Gpu *)device;
    multiply_map(gpu, describe_scoring(gpu, call, false), FIND_CELLS, call->map.cells.data,
                 call->queries.data, call->keys.data);
}

/* With S = Q K^T, dQ = dS K and dK = dS^T Q, all times the scale. */
void cuda_score_backward(Device *device, const ScoreCall *call)
{
    Gpu *gpu = (Gpu *)device;
    MapProduct product = describe_scoring(gpu, call, true);
    float *slopes = call->map.cells.grad;
    multiply_map(gpu, product, FIND_QUERY_ROWS, slopes, call->queries.grad, call->keys.data);
    multiply_map(gpu, product, FIND_KEY_ROWS, slopes, call->queries.data, call->keys.grad);
}

static MapProduct describe_mixing(Gpu *gpu, const MixCall *call, bool adds)
{
    MapProduct product = describe_product(gpu, call->map, call->values.cols, adds);
    product.head_scales =
        (const float *)gpu_stage(gpu, call->head_scales, call->map.heads * sizeof(float));
    return product;
}

void cuda_mix(Device *device, const MixCall *call)
{
    Gpu *gpu = (Gpu *)device;
    multiply_map(gpu, describe_mixing(gpu, call, false), FIND_QUERY_ROWS, call->map.cells.data,
                 call->out.data, call->values.data);
}

/* With O = P V, dP = dO V^T and dV = P^T dO, all times the scale. */
void cuda_mix_backward(Device *device, const MixCall *call)
{
    Gpu *gpu = (Gpu *)device;
    MapProduct product = describe_mixing(gpu, call, true);
    Tensor weights = call->map.cells;
    multiply_map(gpu, product, FIND_CELLS, weights.grad, call->out.grad, call->values.data);
    multiply_map(gpu, product, FIND_KEY_ROWS, weights.data, call->out.grad, call->values.grad);
}

KERNEL(charge_map, MapGuideCall)
{
    BY_WARP (i, cell_count(call.charges)) {
        int row = (int)(i / call.guide.heads), length = keys_of_row(&call.map, row);
        size_t at = map_at(&call.map, row, (int)(i % call.guide.heads));
        float charge = 0;
        IN_WARP (j, 0, length) {
            float penalty = guide_penalty(&call.guide, row, j);
            charge += call.map.cells.data[at + j] * penalty;
            if (call.map.cells.grad) call.map.cells.grad[at + j] += call.guide.weight * penalty;
        }
        charge = warp_sum(charge);
        if (!lane()) call.charges.data[i] = charge;
    }
}

bool cuda_map_guide(Device *device, const MapGuideCall *call)
{
    Gpu *gpu = (Gpu *)device;
    MapGuideCall staged = {stage_map(gpu, call->map),
                           gpu_stage_guide(gpu, call->guide, call->charges.rows), call->charges};
    LAUNCH_WARPS(gpu, charge_map, count_cells(call->charges), staged);
    return gpu_ok(gpu);
}
