/* Attention on the tensor cores (Dao, 2023). A block owns 64 rows of one head, and passes over
 * their partners a tile at a time. */
#include "device/cuda/attention/attention.cuh"
#include "device/cuda/tiles.cuh"

bool tiles_fit(int width, int heads)
{
    return width / heads <= TILE && width / heads % GROUP == 0;
}

typedef struct {
    AttentionSpan span;
    int head, split, size;
    int first, own; /* the block's first row, and the warp's */
} TileTask;

ON_GPU TileTask tile_task(const Attending *call, int most)
{
    int tiles = howmany(most, TILE), index = (int)blockIdx.x / tiles;
    int first = (int)blockIdx.x % tiles * TILE;
    TileTask task = {call->spans[index / call->heads / call->splits],
                     index % call->heads,
                     index / call->heads % call->splits,
                     call->width / call->heads,
                     first,
                     first + warp_in_block() * WARP_ROWS};
    return task;
}

static size_t count_tiles(const Attending *call, int most)
{
    return (size_t)call->span_count * call->splits * call->heads * howmany(most, TILE);
}

/* Of queries or of their results' gradients. */
ON_GPU HeadRows query_rows(const Attending *call, const TileTask *task, const void *all)
{
    size_t at = (size_t)task->span.first_query * call->width + task->head * task->size;
    HeadRows rows = {(const Narrow *)all + at, (size_t)call->width, task->span.query_count,
                     task->size};
    return rows;
}

/* Of keys or of values. */
ON_GPU HeadRows key_rows(const Attending *call, const TileTask *task, const void *first)
{
    HeadRows rows = {(const Narrow *)first + task->head * task->size, (size_t)call->key_stride,
                     task->span.length, task->size};
    return rows;
}

/* Of a lane's two rows. The totals and charges are of its own columns. */
typedef struct {
    float peaks[2], totals[2], charges[2];
    Sums out;
} Softmax;

/* Turns a tile's products into weights, and brings the earlier sums to their scale. */
ON_GPU void weigh_tile(const Attending *call, const TileTask *task, int first_key, Sums *scores,
                       Softmax *state)
{
    float higher[] = {state->peaks[0], state->peaks[1]}, fades[2], scale = head_scale(call);
    EACH_SUM (group, cell) {
        float *score = &scores->cells[group][cell];
        *score = score_of(call, &task->span, task->own + sum_row(cell),
                          first_key + sum_column(group, cell), *score * scale);
        higher[cell / 2] = fmaxf(higher[cell / 2], *score);
    }
    UNROLL
    for (int r = 0; r < 2; r++) {
        higher[r] = row_max(higher[r]);
        fades[r] = __expf(state->peaks[r] - higher[r]);
        state->peaks[r] = higher[r];
        state->totals[r] *= fades[r];
        state->charges[r] *= fades[r];
    }
    EACH_SUM (group, cell) {
        scores->cells[group][cell] = __expf(scores->cells[group][cell] - higher[cell / 2]);
        state->totals[cell / 2] += scores->cells[group][cell];
        state->out.cells[group][cell] *= fades[cell / 2];
    }
    if (!is_guided(&call->guide, task->head)) return;
    EACH_SUM (group, cell) {
        int query = MIN(task->own + sum_row(cell), task->span.query_count - 1);
        state->charges[cell / 2] +=
            scores->cells[group][cell] * guide_penalty(&call->guide, task->span.first_query + query,
                                                       first_key + sum_column(group, cell));
    }
}

/* A split that has no keys gives zeros, and a log-sum-exp that counts for nothing. */
ON_GPU void store_results(const Attending *call, const TileTask *task, const Softmax *state)
{
    UNROLL
    for (int r = 0; r < 2; r++) {
        float total = fmaxf(row_sum(state->totals[r]), 1e-30f), charge = row_sum(state->charges[r]);
        int query = task->own + sum_row(2 * r);
        if (query >= task->span.query_count) continue;
        size_t row = (size_t)task->split * call->rows + task->span.first_query + query;
        float *out = call->out + row * call->width + task->head * task->size;
        EACH_SUM (group, cell) {
            if (cell / 2 == r && group * GROUP < task->size)
                out[sum_column(group, cell)] = state->out.cells[group][cell] / total;
        }
        if (lane() % 4) continue;
        if (call->log_sums)
            call->log_sums[row * call->heads + task->head] = state->peaks[r] + logf(total);
        if (is_guided(&call->guide, task->head))
            call->charges[row * call->guide.heads + task->head] = charge / total;
    }
}

KERNEL(attend_tiles, Attending)
{
    __shared__ SharedTile keys, values;
    TileTask task = tile_task(&call, call.most_queries);
    if (task.first >= task.span.query_count) return;
    OwnRows queries = load_own_rows(query_rows(&call, &task, call.queries), task.own);
    Softmax state = {{NO_PEAK, NO_PEAK}, {0, 0}, {0, 0}, no_sums()};
    KeyRange seen = keys_seen(&call, &task.span, task.first, task.first + TILE - 1);
    for (int first = seen.begin + task.split * TILE; first < seen.end;
         first += call.splits * TILE) {
        __syncthreads();
        load_tile(&keys, key_rows(&call, &task, task.span.keys), first);
        load_tile(&values, key_rows(&call, &task, task.span.values), first);
        __syncthreads();
        if (task.own >= task.span.query_count) continue;
        Sums weights = multiply_across(&queries, &keys, seen.end - first, task.size);
        weigh_tile(&call, &task, first, &weights, &state);
        multiply_along(&state.out, &weights, &values, seen.end - first, task.size);
    }
    store_results(&call, &task, &state);
}

void tiles_attend(Gpu *gpu, Attending call)
{
    LAUNCH(gpu, attend_tiles, count_tiles(&call, call.most_queries), BLOCK_THREADS, call);
}

/* ---- Backward ---- */

ON_GPU void add_sums(const Attending *call, const TileTask *task, const Sums *sums, float scale,
                     float *gradient, int first_row, int count)
{
    EACH_SUM (group, cell) {
        int row = task->own + sum_row(cell);
        if (!gradient || row >= count || group * GROUP >= task->size) continue;
        gradient[((size_t)first_row + row) * call->width + task->head * task->size +
                 sum_column(group, cell)] += scale * sums->cells[group][cell];
    }
}

/* dQ = dS K, dK = dS^T Q, both times the scale, and dV = P^T dO. A block that owns keys does what
 * one that owns queries does, transposed. Each side has two operands: Q and dO, or K and V. */
ON_GPU void tile_backward(const Attending *call, bool of_keys, SharedTile *scored,
                          SharedTile *mixed)
{
    TileTask task = tile_task(call, of_keys ? call->most_keys : call->most_queries);
    const AttentionSpan *span = &task.span;
    int count = of_keys ? span->length : span->query_count, last = task.first + TILE - 1;
    if (task.first >= count) return;
    HeadRows queries = query_rows(call, &task, call->queries);
    HeadRows above = query_rows(call, &task, call->above);
    HeadRows keys = key_rows(call, &task, span->keys), values = key_rows(call, &task, span->values);
    OwnRows own_scored = load_own_rows(of_keys ? keys : queries, task.own);
    OwnRows own_mixed = load_own_rows(of_keys ? values : above, task.own);
    Sums of_scored = no_sums(), of_values = no_sums();
    float scale = head_scale(call);
    KeyRange reach = of_keys ? queries_seeing(call, span, task.first, last)
                             : keys_seen(call, span, task.first, last);
    for (int first = reach.begin; first < reach.end; first += TILE) {
        __syncthreads();
        load_tile(scored, of_keys ? queries : keys, first);
        load_tile(mixed, of_keys ? above : values, first);
        __syncthreads();
        if (task.own >= count) continue;
        Sums weights = multiply_across(&own_scored, scored, reach.end - first, task.size);
        Sums slopes = multiply_across(&own_mixed, mixed, reach.end - first, task.size);
        EACH_SUM (group, cell) {
            int own = task.own + sum_row(cell), partner = first + sum_column(group, cell);
            Pairing pairing =
                pair_up(call, span, task.head, of_keys ? partner : own, of_keys ? own : partner,
                        weights.cells[group][cell] * scale, slopes.cells[group][cell]);
            weights.cells[group][cell] = pairing.weight;
            slopes.cells[group][cell] = pairing.slope;
        }
        multiply_along(&of_scored, &slopes, scored, reach.end - first, task.size);
        if (of_keys) multiply_along(&of_values, &weights, mixed, reach.end - first, task.size);
    }
    add_sums(call, &task, &of_scored, scale, of_keys ? call->of_keys : call->of_queries,
             of_keys ? span->first_key : span->first_query, count);
    if (of_keys) add_sums(call, &task, &of_values, 1, call->of_values, span->first_key, count);
}

KERNEL(query_tile_gradients, Attending)
{
    __shared__ SharedTile keys, values;
    tile_backward(&call, false, &keys, &values);
}

KERNEL(key_tile_gradients, Attending)
{
    __shared__ SharedTile queries, above;
    tile_backward(&call, true, &queries, &above);
}

void tiles_attend_backward(Gpu *gpu, Attending call)
{
    size_t query_tiles = count_tiles(&call, call.most_queries);
    if (call.of_queries) LAUNCH(gpu, query_tile_gradients, query_tiles, BLOCK_THREADS, call);
    if (call.of_keys || call.of_values)
        LAUNCH(gpu, key_tile_gradients, count_tiles(&call, call.most_keys), BLOCK_THREADS, call);
}
