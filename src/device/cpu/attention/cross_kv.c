/* Attention to stored keys and values. In floats they are two plain matrices. In int8 each head's
 * keys and values are packed like weights, so that both products run on the int8 kernel. */
#include <math.h>
#include <string.h>

#include "device/cpu/attention/attention.h"

/* Queries scored at once: few enough that their scores stay near the core. */
enum { SCORE_ROWS = 10, KEYS_AHEAD = 12 };

typedef struct {
    int length, size;
    SampledKeys sampled;
    char *keys;   /* a column for each key */
    char *values; /* a column for each dimension, centred, since neighbouring frames are alike */
    float *key_scales; /* [size]: taken out of the keys, and put into the queries */
} PackedHead;

static size_t packed_head_size(const CrossKv *kv)
{
    int size = kv->width / kv->heads;
    return packed_size(kv->length, size) + packed_size(size, kv->length) +
           roundup(size * sizeof(float), 64);
}

static PackedHead packed_head(const CrossKv *kv, int index)
{
    PackedHead head = {kv->length, kv->width / kv->heads, .sampled = kv->sampled};
    head.keys = (char *)kv->data + index * packed_head_size(kv);
    head.values = head.keys + packed_size(head.length, head.size);
    head.key_scales = (float *)(head.values + packed_size(head.size, head.length));
    return head;
}

size_t cpu_cross_kv_size(const CrossKv *kv)
{
    if (kv->quantized) return kv->heads * packed_head_size(kv);
    return 2 * sizeof(float) * kv->length * kv->width;
}

/* ---- Storing ---- */

typedef struct {
    const CrossKv *kv;
    Tensor keys, values;
} Store;

/* Subtracting the mean key moves all of a query's scores alike, so the softmax is unchanged and
 * the keys' range is smaller. Dimensions of unusual spread then share their excess with the
 * queries, so that they do not cost the others their precision. */
static void pack_keys(const Kernels *kernels, PackedHead head, View keys, float *scratch)
{
    int size = head.size;
    float *restrict mean = scratch, *restrict inverse = mean + size,
                    *restrict panel = inverse + size;
    memset(scratch, 0, 2 * sizeof(float) * size);
    for (int t = 0; t < head.length; t++) {
        const float *key = view_from(keys, t, 0).data;
        if (t + KEYS_AHEAD < head.length) fetch_rows(view_from(keys, t + KEYS_AHEAD, 0), 1, size);
        for (int i = 0; i < size; i++) {
            mean[i] += key[i];
            inverse[i] += key[i] * key[i];
        }
    }
    for (int i = 0; i < size; i++) {
        mean[i] /= (float)head.length;
        float mean_square = inverse[i] / (float)head.length;
        float variance = fmaxf(mean_square - mean[i] * mean[i], 1e-4f * mean_square);
        head.key_scales[i] = sqrtf(sqrtf(variance + SMALLEST_RANGE));
        inverse[i] = 1 / head.key_scales[i];
    }
    for (int first = 0; first < head.length; first += PANEL_COLUMNS) {
        int count = MIN(PANEL_COLUMNS, head.length - first);
        fetch_rows(view_from(keys, first + count, 0),
                   MIN(PANEL_COLUMNS, head.length - first - count), size);
        for (int t = 0; t < count; t++) {
            const float *key = view_from(keys, first + t, 0).data;
            for (int i = 0; i < size; i++) panel[t * size + i] = (key[i] - mean[i]) * inverse[i];
        }
        kernels->pack(&(PanelSource){panel, size, 1, count, size, false},
                      head.keys + packed_size(first, size));
    }
}

static void pack_head(const Cpu *cpu, const void *argument, int index, void *scratch)
{
    const Store *store = argument;
    PackedHead head = packed_head(store->kv, index);
    int width = store->kv->width, column = index * head.size;
    pack_keys(&cpu->kernels, head, view_of(store->keys.data + column, width), scratch);
    for (int first = 0; first < head.size; first += PANEL_COLUMNS) {
        PanelSource source = {store->values.data + column + first,   1,           width,
                              MIN(PANEL_COLUMNS, head.size - first), head.length, true};
        cpu->kernels.pack(&source, head.values + packed_size(first, head.length));
    }
}

bool cpu_cross_kv_store(Device *device, const CrossKv *kv, Tensor keys, Tensor values)
{
    if (!kv->quantized) {
        memcpy(kv->data, keys.data, tensor_size(keys));
        memcpy((char *)kv->data + tensor_size(keys), values.data, tensor_size(values));
        return true;
    }
    if (!cpu_reserve_scratch(device, (PANEL_COLUMNS + 2) * sizeof(float) * kv->width)) return false;
    cpu_run(device, pack_head, &(Store){kv, keys, values}, kv->heads);
    return true;
}

/* ---- Attending ---- */

/* Scratch for SCORE_ROWS queries of one head. */
typedef struct {
    View scores, out;
    RowBlock *rows;
} HeadScratch;

static HeadScratch lay_out(PackedHead head, void *scratch)
{
    HeadScratch space = {.scores = view_of(scratch, roundup(head.length, PANEL_COLUMNS))};
    space.out =
        view_of(view_from(space.scores, SCORE_ROWS, 0).data, roundup(head.size, PANEL_COLUMNS));
    space.rows = (RowBlock *)view_from(space.out, SCORE_ROWS, 0).data;
    return space;
}

static size_t scratch_size(const CrossKv *kv)
{
    size_t blocks = block_count(kv->length) + block_count(kv->width);
    size_t floats = blocks * BLOCK_DEPTH * sizeof(float);
    return kv->quantized ? SCORE_ROWS * (floats + blocks * sizeof(RowBlock)) : QUERY_TILE * floats;
}

/* Leaves unscaled scores in the workspace. */
static void score_packed(const Kernels *kernels, PackedHead head, View queries, int rows,
                         HeadScratch space)
{
    for (int r = 0; r < rows; r++) {
        const float *query = view_from(queries, r, 0).data;
        for (int i = 0; i < head.size; i++) space.out.data[i] = query[i] * head.key_scales[i];
        kernels->quantize(space.out.data, head.size, space.rows + r * block_count(head.size));
    }
    kernels->multiply(space.rows, rows, head.keys, howmany(head.length, PANEL_COLUMNS), head.size,
                      space.scores.data, space.scores.stride);
    for (int r = 0; r < rows; r++) {
        weigh_samples(head.sampled, 1 / sqrtf((float)head.size), view_from(space.scores, r, 0).data,
                      head.length);
    }
}

static void attend_packed(const Kernels *kernels, PackedHead head, View queries, int rows, View out,
                          HeadScratch space)
{
    fetch_rows(out, rows, head.size);
    score_packed(kernels, head, queries, rows, space);
    for (int r = 0; r < rows; r++) {
        kernels->quantize_softmax(view_from(space.scores, r, 0).data, head.length,
                                  1 / sqrtf((float)head.size),
                                  space.rows + r * block_count(head.length));
    }
    kernels->multiply(space.rows, rows, head.values, howmany(head.size, PANEL_COLUMNS), head.length,
                      space.out.data, space.out.stride);
    for (int r = 0; r < rows; r++) {
        memcpy(view_from(out, r, 0).data, view_from(space.out, r, 0).data,
               head.size * sizeof(float));
    }
}

static HeadTile float_head(const CrossKv *kv, int head, View queries, int rows)
{
    int size = kv->width / kv->heads;
    View keys = view_from(view_of(kv->data, kv->width), 0, head * size);
    return (HeadTile){queries,
                      keys,
                      view_from(keys, kv->length, 0),
                      .rows = rows,
                      .length = kv->length,
                      .size = size,
                      .first_begin = -rows,
                      .first_end = kv->length,
                      .sampled = kv->sampled};
}

static void attend_tile(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const CrossKvAttentionCall *call = argument;
    int heads = call->cross_kvs[0][call->layer].heads, width = call->out.cols;
    TilePlace place = tile_place(call->sequences, heads, task);
    const CrossKv *kv = &call->cross_kvs[place.sequence][call->layer];
    int column = place.head * (width / heads);
    View queries = view_from(view_of(call->queries.data, width), place.first_row, column);
    View out = view_from(view_of(call->out.data, width), place.first_row, column);
    if (!kv->quantized) {
        HeadTile tile = float_head(kv, place.head, queries, place.rows);
        tile.out = out;
        head_tile_attend(&cpu->kernels, &tile, scratch, (View){0});
        return;
    }
    PackedHead head = packed_head(kv, place.head);
    for (int r = 0; r < place.rows; r += SCORE_ROWS) {
        int next = MIN(r + SCORE_ROWS, place.rows);
        fetch_rows(view_from(queries, next, 0), MIN(SCORE_ROWS, place.rows - next), head.size);
        attend_packed(&cpu->kernels, head, view_from(queries, r, 0), next - r, view_from(out, r, 0),
                      lay_out(head, scratch));
    }
}

bool cpu_cross_kv_attention(Device *device, const CrossKvAttentionCall *call)
{
    for (int s = 0; s < call->sequences.count; s++) {
        if (!cpu_reserve_scratch(device, scratch_size(&call->cross_kvs[s][call->layer])))
            return false;
    }
    cpu_run(device, attend_tile, call,
            tile_count(call->sequences, call->cross_kvs[0][call->layer].heads));
    return true;
}

typedef struct {
    const CrossKv *kv;
    View queries;
    int rows, head;
    float *out;
} HeadScoring;

static void score_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const HeadScoring *call = argument;
    const CrossKv *kv = call->kv;
    int first = task * SCORE_ROWS, rows = MIN(SCORE_ROWS, call->rows - first);
    View queries = view_from(call->queries, first, 0);
    float *out = call->out + (size_t)first * kv->length;
    if (!kv->quantized) {
        HeadTile tile = float_head(kv, call->head, queries, rows);
        head_tile_score(&cpu->kernels, &tile, out);
        return;
    }
    PackedHead packed = packed_head(kv, call->head);
    HeadScratch space = lay_out(packed, scratch);
    score_packed(&cpu->kernels, packed, queries, rows, space);
    float scale = 1 / sqrtf((float)packed.size);
    for (int r = 0; r < rows; r++) {
        const float *scores = view_from(space.scores, r, 0).data;
        for (int t = 0; t < kv->length; t++) *out++ = scores[t] * scale;
    }
}

bool cpu_cross_kv_scores(Device *device, const CrossKv *kv, Tensor queries, int head, float *out)
{
    if (!cpu_reserve_scratch(device, scratch_size(kv))) return false;
    View own = view_of(queries.data + head * (kv->width / kv->heads), queries.cols);
    cpu_run(device, score_rows, &(HeadScoring){kv, own, queries.rows, head, out},
            howmany(queries.rows, SCORE_ROWS));
    return true;
}
