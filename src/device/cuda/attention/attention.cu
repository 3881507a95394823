/* Describes each kind of attention call as spans, and chooses its kernel. */
#include "device/cuda/attention/attention.cuh"

enum { AREA_QUERIES, AREA_KEYS, AREA_VALUES, AREA_ABOVE, AREA_ROW_FACTS, AREA_SPLITS };

/* Returns the spans to fill, or NULL. */
static AttentionSpan *stage_spans(Gpu *gpu, Attending *call, int count)
{
    Staged room = gpu_stage_room(gpu, count * sizeof(AttentionSpan));
    call->spans = (const AttentionSpan *)room.twin;
    call->span_count = count;
    return room.host ? (AttentionSpan *)memset(room.host, 0, count * sizeof(AttentionSpan)) : NULL;
}

static Attending describe_queries(Tensor queries, Tensor out, int heads)
{
    Attending call = {.rows = out.rows,
                      .width = out.cols,
                      .heads = heads,
                      .key_stride = out.cols,
                      .splits = 1,
                      .queries = queries.data,
                      .out = out.data};
    return call;
}

static void place_span(AttentionSpan *span, Sequences queries, int index, int length,
                       SampledKeys sampled)
{
    span->first_query = queries.offsets[index];
    span->query_count = sequence_length(queries, index);
    span->length = length;
    span->first_sampled = sampled.first;
    span->sample_gain = sampled.stride ? logf((float)sampled.stride) : 0;
}

static const void *skip_elements(const void *values, bool is_narrow, size_t count)
{
    return (const char *)values + count * (is_narrow ? sizeof(Narrow) : sizeof(float));
}

/* ---- Keys and values in tensors ---- */

static Attending describe_attention(Gpu *gpu, const AttentionCall *call)
{
    Attending work = describe_queries(call->queries, call->out, call->heads);
    work.relative = call->relative;
    work.narrow_keys =
        !gpu->device.exact && !work.relative.distances.data && tiles_fit(work.width, work.heads);
    const void *keys = call->keys.data, *values = call->values.data;
    if (work.narrow_keys) {
        work.queries = gpu_narrowed(gpu, AREA_QUERIES, call->queries.data, count_cells(call->out));
        keys = gpu_narrowed(gpu, AREA_KEYS, call->keys.data, count_cells(call->keys));
        values = gpu_narrowed(gpu, AREA_VALUES, call->values.data, count_cells(call->keys));
    }
    work.most_queries = longest_of(call->query_sequences);
    work.most_keys = longest_of(call->key_sequences);
    work.causal = call->causal;
    work.context = call->context;
    work.guide = gpu_stage_guide(gpu, call->guide, work.rows);
    work.log_sums = call->log_sums.data;
    work.charges = call->charges.data;
    AttentionSpan *spans = stage_spans(gpu, &work, call->query_sequences.count);
    for (int s = 0; spans && s < work.span_count; s++) {
        SampledKeys once = {0, 0};
        place_span(&spans[s], call->query_sequences, s, sequence_length(call->key_sequences, s),
                   call->sampled ? call->sampled[s] : once);
        spans[s].first_key = call->key_sequences.offsets[s];
        size_t before = (size_t)spans[s].first_key * work.width;
        spans[s].keys = skip_elements(keys, work.narrow_keys, before);
        spans[s].values = skip_elements(values, work.narrow_keys, before);
    }
    return work;
}

bool cuda_attention(Device *device, const AttentionCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Attending work = describe_attention(gpu, call);
    (work.narrow_keys ? tiles_attend : rows_attend)(gpu, work);
    return gpu_ok(gpu);
}

/* rowsum(P dP) = rowsum(dO O), to which a guide adds its charge. */
KERNEL(expect_slopes, Attending)
{
    int size = call.width / call.heads;
    BY_THREAD (i, (size_t)call.rows * call.heads) {
        int head = (int)(i % call.heads);
        float sum = dot(call.out + i * size, (const float *)call.above + i * size, size);
        if (is_guided(&call.guide, head))
            sum += call.guide.weight * call.charges[i / call.heads * call.guide.heads + head];
        call.expected[i] = sum;
    }
}

bool cuda_attention_backward(Device *device, const AttentionCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Attending work = describe_attention(gpu, call);
    work.above = call->out.grad;
    work.expected = (float *)gpu_scratch(gpu, AREA_ROW_FACTS, tensor_size(call->log_sums));
    work.of_queries = call->queries.grad;
    work.of_keys = call->keys.grad;
    work.of_values = call->values.grad;
    LAUNCH_THREADS(gpu, expect_slopes, count_cells(call->log_sums), work);
    if (work.narrow_keys)
        work.above = gpu_narrowed(gpu, AREA_ABOVE, call->out.grad, count_cells(call->out));
    (work.narrow_keys ? tiles_attend_backward : rows_attend_backward)(gpu, work);
    return gpu_ok(gpu);
}

/* ---- CrossKv: the keys, then the values, in 16 bits if they are quantized ---- */

size_t cuda_cross_kv_size(const CrossKv *kv)
{
    return 2 * (kv->quantized ? sizeof(Narrow) : sizeof(float)) * kv->length * kv->width;
}

bool cuda_cross_kv_store(Device *device, const CrossKv *kv, Tensor keys, Tensor values)
{
    Gpu *gpu = (Gpu *)device;
    size_t count = count_cells(keys);
    if (kv->quantized) {
        gpu_narrow(gpu, (Narrow *)kv->data, keys.data, count);
        gpu_narrow(gpu, (Narrow *)kv->data + count, values.data, count);
    } else {
        cuda_copy(device, kv->data, keys.data, tensor_size(keys));
        cuda_copy(device, (float *)kv->data + count, values.data, tensor_size(values));
    }
    return gpu_ok(gpu);
}

typedef struct {
    Attending parts;
    float *out;
} Merging;

KERNEL(merge_splits, Merging)
{
    const Attending *parts = &call.parts;
    size_t cells = (size_t)parts->rows * parts->width, heads = (size_t)parts->rows * parts->heads;
    BY_THREAD (i, cells) {
        const float *log_sums = parts->log_sums + i / (parts->width / parts->heads);
        float peak = NO_PEAK, total = 0, sum = 0;
        for (int s = 0; s < parts->splits; s++) peak = fmaxf(peak, log_sums[s * heads]);
        for (int s = 0; s < parts->splits; s++) {
            float share = expf(log_sums[s * heads] - peak);
            total += share;
            sum += share * parts->out[s * cells + i];
        }
        call.out[i] = sum / total;
    }
}

/* A few beams would leave most of the GPU idle, so several blocks share each head's keys. */
static void attend_in_splits(Gpu *gpu, Attending work)
{
    enum { SPLITS = 6 };
    Merging merging = {work, work.out};
    size_t size = sizeof(float) * SPLITS * work.rows;
    merging.parts.splits = SPLITS;
    merging.parts.out = (float *)gpu_scratch(gpu, AREA_SPLITS, size * work.width);
    merging.parts.log_sums = (float *)gpu_scratch(gpu, AREA_ROW_FACTS, size * work.heads);
    tiles_attend(gpu, merging.parts);
    LAUNCH_THREADS(gpu, merge_splits, (size_t)work.rows * work.width, merging);
}

bool cuda_cross_kv_attention(Device *device, const CrossKvAttentionCall *call)
{
    Gpu *gpu = (Gpu *)device;
    const CrossKv *first = &call->cross_kvs[0][call->layer];
    Attending work = describe_queries(call->queries, call->out, first->heads);
    work.narrow_keys = first->quantized;
    work.most_queries = longest_of(call->sequences);
    AttentionSpan *spans = stage_spans(gpu, &work, call->sequences.count);
    for (int s = 0; spans && s < work.span_count; s++) {
        const CrossKv *kv = &call->cross_kvs[s][call->layer];
        place_span(&spans[s], call->sequences, s, kv->length, kv->sampled);
        spans[s].keys = kv->data;
        spans[s].values =
            skip_elements(kv->data, work.narrow_keys, (size_t)kv->length * work.width);
    }
    if (work.narrow_keys && tiles_fit(work.width, work.heads)) {
        work.queries = gpu_narrowed(gpu, AREA_QUERIES, call->queries.data, count_cells(call->out));
        (work.most_queries <= MAX_HYPOTHESES ? attend_in_splits : tiles_attend)(gpu, work);
    } else {
        rows_attend(gpu, work);
    }
    return gpu_ok(gpu);
}

typedef struct {
    CrossKv kv;
    Tensor queries;
    int head;
    float *out;
} GpuHeadScoring;

KERNEL(score_cross_kv, GpuHeadScoring)
{
    const CrossKv *kv = &call.kv;
    int size = kv->width / kv->heads;
    BY_THREAD (i, (size_t)call.queries.rows * kv->length) {
        size_t key = i % kv->length, column = (size_t)call.head * size;
        const float *query = call.queries.data + i / kv->length * kv->width + column;
        float sum = 0;
        for (int c = 0; c < size; c++)
            sum += query[c] * element(kv->data, kv->quantized, key * kv->width + column + c);
        bool sampled = kv->sampled.stride && (int)key >= kv->sampled.first;
        call.out[i] = sum / sqrtf((float)size) + (sampled ? logf((float)kv->sampled.stride) : 0);
    }
}

bool cuda_cross_kv_scores(Device *device, const CrossKv *kv, Tensor queries, int head, float *out)
{
    Gpu *gpu = (Gpu *)device;
    size_t count = (size_t)queries.rows * kv->length;
    GpuHeadScoring scoring = {*kv, queries, head,
                              (float *)gpu_scratch(gpu, AREA_SPLITS, count * sizeof *out)};
    LAUNCH_THREADS(gpu, score_cross_kv, count, scoring);
    return gpu_fetch(gpu, out, scoring.out, count * sizeof *out);
}

/* ---- Caches: a span for each row ---- */

static int first_seen(const CacheAttentionCall *call, int row)
{
    return call->context ? MAX(call->views[row].position - call->context, 0) : 0;
}

static int count_seen(const CacheAttentionCall *call, int row)
{
    return call->views[row].position + 1 - first_seen(call, row);
}

/* Every layer of a step has the same histories, so they are sent once. Their room is a power of
 * two, so that what is staged after them seldom moves, and the step's graph goes on fitting. */
static const int32_t *stage_histories(Gpu *gpu, const CacheAttentionCall *call)
{
    size_t count = 0, room = 1024;
    for (int row = 0; row < call->out.rows; row++) count += count_seen(call, row);
    while (room < count) room *= 2;
    bool same = room == gpu->history_room;
    for (int row = 0, at = 0; same && row < call->out.rows; at += count_seen(call, row++)) {
        same = memcmp((int32_t *)gpu->histories.host + at,
                      call->views[row].history + first_seen(call, row),
                      count_seen(call, row) * sizeof(int32_t)) == 0;
    }
    if (same) return (const int32_t *)gpu->histories.twin;
    gpu->histories = gpu_stage_room(gpu, room * sizeof(int32_t));
    gpu->history_room = gpu->histories.host ? room : 0;
    int32_t *next = (int32_t *)gpu->histories.host;
    for (int row = 0; next && row < call->out.rows; next += count_seen(call, row++)) {
        memcpy(next, call->views[row].history + first_seen(call, row),
               count_seen(call, row) * sizeof *next);
    }
    return (const int32_t *)gpu->histories.twin;
}

typedef struct {
    Attending work;
    const float *keys, *values;
} Appending;

KERNEL(append_to_caches, Appending)
{
    size_t width = call.work.width;
    BY_THREAD (i, call.work.rows * width) {
        const AttentionSpan *span = &call.work.spans[i / width];
        size_t at = span->history[span->length - 1] * 2 * width + i % width;
        if (call.work.narrow_keys) {
            ((Narrow *)span->keys)[at] = narrow(call.keys[i]);
            ((Narrow *)span->values)[at] = narrow(call.values[i]);
        } else {
            ((float *)span->keys)[at] = call.keys[i];
            ((float *)span->values)[at] = call.values[i];
        }
    }
}

bool cuda_cache_attention(Device *device, const CacheAttentionCall *call)
{
    Gpu *gpu = (Gpu *)device;
    if (!call->out.rows) return true;
    Attending work = describe_queries(call->queries, call->out, call->heads);
    work.key_stride = 2 * work.width;
    work.narrow_keys = call->views[0].layers[call->layer].halves;
    work.most_queries = 1;
    const int32_t *history = stage_histories(gpu, call);
    AttentionSpan *spans = stage_spans(gpu, &work, work.rows);
    for (int row = 0; spans && row < work.rows; history += spans[row++].length) {
        spans[row].keys = call->views[row].layers[call->layer].data;
        spans[row].values = skip_elements(spans[row].keys, work.narrow_keys, work.width);
        spans[row].history = history;
        spans[row].first_query = row;
        spans[row].query_count = 1;
        spans[row].length = count_seen(call, row);
    }
    Appending appending = {work, call->keys.data, call->values.data};
    LAUNCH_THREADS(gpu, append_to_caches, count_cells(call->out), appending);
    (histories_fit(&work) ? histories_attend : rows_attend)(gpu, work);
    return gpu_ok(gpu);
}
