/* Attention in floats, for heads of any size. A warp takes one row and head, and 32 partners at a
 * time: each lane scores one, and then sums some of the head's columns over them all. */
#include "device/cuda/attention/attention.cuh"

enum { BLOCK_WARPS = BLOCK_THREADS / WARP };

typedef struct {
    AttentionSpan span;
    int position, head, size;
} RowTask;

ON_GPU RowTask row_task(const Attending *call, size_t index, int most)
{
    RowTask task = {call->spans[index / call->heads / most], (int)(index / call->heads % most),
                    (int)(index % call->heads), call->width / call->heads};
    return task;
}

ON_GPU size_t key_start(const Attending *call, const RowTask *task, int key)
{
    size_t row = task->span.history ? task->span.history[key] : key;
    return row * call->key_stride + task->head * task->size;
}

ON_GPU size_t query_start(const Attending *call, const RowTask *task, int query)
{
    return ((size_t)task->span.first_query + query) * call->width + task->head * task->size;
}

/* `ahead` is the key's position less the query's. */
ON_GPU size_t distance_start(const Attending *call, const RowTask *task, int ahead)
{
    return (size_t)(call->relative.distances.rows / 2 + ahead) * call->width +
           task->head * task->size;
}

ON_GPU float relative_product(const Attending *call, const RowTask *task, int query, int key)
{
    if (!call->relative.distances.data) return 0;
    return dot(call->relative.queries.data + query_start(call, task, query),
               call->relative.distances.data + distance_start(call, task, key - query), task->size);
}

ON_GPU void attend_row(const Attending *call, const RowTask *task, float *weights)
{
    const AttentionSpan *span = &task->span;
    const float *query = (const float *)call->queries + query_start(call, task, task->position);
    float *out = call->out + query_start(call, task, task->position);
    int row = span->first_query + task->position;
    bool guided = is_guided(&call->guide, task->head);
    KeyRange seen = keys_seen(call, span, task->position, task->position);
    float peak = NO_PEAK, total = 0, charge = 0;
    for (int first = seen.begin; first < seen.end; first += WARP) {
        int key = first + lane(), count = MIN((int)WARP, seen.end - first);
        size_t at = key_start(call, task, MIN(key, seen.end - 1));
        float product = relative_product(call, task, task->position, MIN(key, seen.end - 1));
        for (int i = 0; i < task->size; i++)
            product += query[i] * element(span->keys, call->narrow_keys, at + i);
        float score = score_of(call, span, task->position, key, product * head_scale(call));
        float higher = fmaxf(peak, warp_max(score));
        float fade = expf(peak - higher), weight = expf(score - higher);
        peak = higher;
        total = total * fade + weight;
        if (guided) charge = charge * fade + weight * guide_penalty(&call->guide, row, key);
        weights[lane()] = weight;
        __syncwarp();
        IN_WARP (i, 0, task->size) {
            float sum = first == seen.begin ? 0 : out[i] * fade;
            for (int j = 0; j < count; j++) {
                sum += weights[j] * element(span->values, call->narrow_keys,
                                            key_start(call, task, first + j) + i);
            }
            out[i] = sum;
        }
        __syncwarp();
    }
    total = warp_sum(total);
    IN_WARP (i, 0, task->size) out[i] /= total;
    if (guided) charge = warp_sum(charge) / total;
    if (lane()) return;
    if (call->log_sums) call->log_sums[(size_t)row * call->heads + task->head] = peak + logf(total);
    if (guided) call->charges[(size_t)row * call->guide.heads + task->head] = charge;
}

KERNEL(attend_rows, Attending)
{
    __shared__ float weights[BLOCK_WARPS][WARP];
    BY_WARP (index, (size_t)call.span_count * call.most_queries * call.heads) {
        RowTask task = row_task(&call, index, call.most_queries);
        if (task.position < task.span.query_count)
            attend_row(&call, &task, weights[warp_in_block()]);
    }
}

void rows_attend(Gpu *gpu, Attending call)
{
    LAUNCH_WARPS(gpu, attend_rows, (size_t)call.span_count * call.most_queries * call.heads, call);
}

ON_GPU Pairing pair_rows(const Attending *call, const RowTask *task, int query, int key)
{
    const AttentionSpan *span = &task->span;
    size_t q = query_start(call, task, query), k = key_start(call, task, key);
    float product =
        dot((const float *)call->queries + q, (const float *)span->keys + k, task->size) +
        relative_product(call, task, query, key);
    return pair_up(
        call, span, task->head, query, key, product * head_scale(call),
        dot((const float *)call->above + q, (const float *)span->values + k, task->size));
}

/* Adds `count` consecutive rows of a head, each times its score's gradient, to `out`. */
ON_GPU void add_sloped_rows(const Attending *call, const RowTask *task, const Pairing *shared,
                            int count, const float *rows, float *out)
{
    IN_WARP (i, 0, task->size) {
        float sum = 0;
        for (int j = 0; j < count; j++) sum += shared[j].slope * rows[(size_t)j * call->width + i];
        out[i] += sum * head_scale(call);
    }
}

/* dQ = dS K, dK = dS^T Q, both times the scale, and dV = P^T dO. */
ON_GPU void row_backward(const Attending *call, const RowTask *task, bool of_keys, Pairing *shared)
{
    const AttentionSpan *span = &task->span;
    const float *queries = (const float *)call->queries, *above = (const float *)call->above;
    const float *keys = (const float *)span->keys;
    const RelativePositions *relative = &call->relative;
    int own = task->position;
    size_t out = of_keys ? (size_t)span->first_key * call->width + key_start(call, task, own)
                         : query_start(call, task, own);
    KeyRange reach =
        of_keys ? queries_seeing(call, span, own, own) : keys_seen(call, span, own, own);
    for (int first = reach.begin; first < reach.end; first += WARP) {
        int partner = MIN(first + lane(), reach.end - 1), count = MIN((int)WARP, reach.end - first);
        shared[lane()] = pair_rows(call, task, of_keys ? partner : own, of_keys ? own : partner);
        __syncwarp();
        IN_WARP (i, 0, task->size) {
            float sum = 0, of_value = 0;
            for (int j = 0; j < count; j++) {
                size_t at =
                    of_keys ? query_start(call, task, first + j) : key_start(call, task, first + j);
                sum += shared[j].slope * (of_keys ? queries : keys)[at + i];
                if (of_keys) of_value += shared[j].weight * above[at + i];
            }
            float *gradient = of_keys ? call->of_keys : call->of_queries;
            if (gradient) gradient[out + i] += sum * head_scale(call);
            if (of_keys && call->of_values) call->of_values[out + i] += of_value;
        }
        if (!of_keys && relative->queries.grad)
            add_sloped_rows(call, task, shared, count,
                            relative->distances.data + distance_start(call, task, first - own),
                            relative->queries.grad + out);
        __syncwarp();
    }
}

KERNEL(query_row_gradients, Attending)
{
    __shared__ Pairing shared[BLOCK_WARPS][WARP];
    BY_WARP (index, (size_t)call.span_count * call.most_queries * call.heads) {
        RowTask task = row_task(&call, index, call.most_queries);
        if (task.position < task.span.query_count)
            row_backward(&call, &task, false, shared[warp_in_block()]);
    }
}

KERNEL(key_row_gradients, Attending)
{
    __shared__ Pairing shared[BLOCK_WARPS][WARP];
    BY_WARP (index, (size_t)call.span_count * call.most_keys * call.heads) {
        RowTask task = row_task(&call, index, call.most_keys);
        if (task.position < task.span.length)
            row_backward(&call, &task, true, shared[warp_in_block()]);
    }
}

/* A warp takes one distance and head, and every query that has a key so far ahead of it. */
KERNEL(distance_row_gradients, Attending)
{
    __shared__ Pairing all[BLOCK_WARPS][WARP];
    Pairing *shared = all[warp_in_block()];
    BY_WARP (index, (size_t)(2 * call.most_queries - 1) * call.heads) {
        int ahead = (int)(index / call.heads) - (call.most_queries - 1);
        for (int s = 0; s < call.span_count; s++) {
            RowTask task = {call.spans[s], 0, (int)(index % call.heads), call.width / call.heads};
            int end = task.span.length - MAX(ahead, 0);
            for (int first = MAX(-ahead, 0); first < end; first += WARP) {
                int query = MIN(first + lane(), end - 1);
                shared[lane()] = pair_rows(&call, &task, query, query + ahead);
                __syncwarp();
                add_sloped_rows(&call, &task, shared, MIN((int)WARP, end - first),
                                call.relative.queries.data + query_start(&call, &task, first),
                                call.relative.distances.grad + distance_start(&call, &task, ahead));
                __syncwarp();
            }
        }
    }
}

void rows_attend_backward(Gpu *gpu, Attending call)
{
    size_t heads = (size_t)call.span_count * call.heads;
    if (call.of_queries || call.relative.queries.grad)
        LAUNCH_WARPS(gpu, query_row_gradients, heads * call.most_queries, call);
    if (call.of_keys || call.of_values)
        LAUNCH_WARPS(gpu, key_row_gradients, heads * call.most_keys, call);
    if (call.relative.distances.grad && call.most_queries)
        LAUNCH_WARPS(gpu, distance_row_gradients, (size_t)(2 * call.most_queries - 1) * call.heads,
                     call);
}
