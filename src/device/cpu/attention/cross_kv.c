/* Attention to stored keys and values: two plain matrices in floats, and packed heads in int8. */
#include <math.h>
#include <string.h>

#include "device/cpu/attention/attention.h"
#include "device/cpu/attention/packed_head.h"

static int head_size(const CrossKv *kv)
{
    return kv->width / kv->heads;
}

static PackedHead packed_head(const CrossKv *kv, int index)
{
    return packed_head_at((char *)kv->data + index * packed_head_size(kv->length, head_size(kv)),
                          kv->length, head_size(kv));
}

static size_t scratch_size(const CrossKv *kv)
{
    if (kv->quantized) return head_scratch_size(kv->length, head_size(kv));
    return sizeof(float) * QUERY_TILE * kv->length;
}

size_t cpu_cross_kv_size(const CrossKv *kv)
{
    if (kv->quantized) return kv->heads * packed_head_size(kv->length, head_size(kv));
    return 2 * sizeof(float) * kv->length * kv->width;
}

/* ---- Storing ---- */

typedef struct {
    const CrossKv *kv;
    Tensor keys, values;
} Store;

static void pack_head(const Cpu *cpu, const void *argument, int index, void *scratch)
{
    const Store *store = argument;
    const CrossKv *kv = store->kv;
    int column = index * head_size(kv);
    packed_head_fill(&cpu->kernels, packed_head(kv, index),
                     view_of(store->keys.data + column, kv->width),
                     view_of(store->values.data + column, kv->width),
                     head_scratch_at(scratch, kv->length, head_size(kv)));
}

bool cpu_cross_kv_store(Device *device, const CrossKv *kv, Tensor keys, Tensor values)
{
    if (!kv->quantized) {
        memcpy(kv->data, keys.data, tensor_size(keys));
        memcpy((char *)kv->data + tensor_size(keys), values.data, tensor_size(values));
        return true;
    }
    if (!cpu_reserve_scratch(device, scratch_size(kv))) return false;
    cpu_run(device, pack_head, &(Store){kv, keys, values}, kv->heads);
    return true;
}

/* ---- Attending ---- */

/* Leaves unscaled scores in the scratch. */
static HeadScratch score_packed(const Kernels *kernels, const CrossKv *kv, PackedHead head,
                                View queries, int rows, void *scratch)
{
    HeadScratch space = head_scratch_at(scratch, kv->length, head_size(kv));
    packed_keys_score(kernels, head.keys, 0, kv->length, queries, rows, space);
    for (int r = 0; r < rows; r++) {
        weigh_samples(kv->sampled, 1 / sqrtf((float)head_size(kv)),
                      view_from(space.scores, r, 0).data, kv->length);
    }
    return space;
}

static HeadTile float_head(const CrossKv *kv, int head, View queries, int rows)
{
    int size = head_size(kv);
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
        fetch_rows(view_from(queries, next, 0), MIN(SCORE_ROWS, place.rows - next), head_size(kv));
        fetch_rows(view_from(out, r, 0), next - r, head_size(kv));
        HeadScratch space =
            score_packed(&cpu->kernels, kv, head, view_from(queries, r, 0), next - r, scratch);
        packed_head_mix(&cpu->kernels, head, next - r, view_from(out, r, 0), space);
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
    HeadScratch space =
        score_packed(&cpu->kernels, kv, packed_head(kv, call->head), queries, rows, scratch);
    float scale = 1 / sqrtf((float)head_size(kv));
    for (int r = 0; r < rows; r++) {
        const float *scores = view_from(space.scores, r, 0).data;
        for (int t = 0; t < kv->length; t++) *out++ = scores[t] * scale;
    }
}

bool cpu_cross_kv_scores(Device *device, const CrossKv *kv, Tensor queries, int head, float *out)
{
    if (!cpu_reserve_scratch(device, scratch_size(kv))) return false;
    View own = view_of(queries.data + head * head_size(kv), queries.cols);
    cpu_run(device, score_rows, &(HeadScoring){kv, own, queries.rows, head, out},
            howmany(queries.rows, SCORE_ROWS));
    return true;
}
