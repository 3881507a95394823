#include "ops/attention/alignment.h"

#include <assert.h>

#include "base/random.h"

static AttentionMap map_like(Context *context, AttentionMap map, bool differentiable)
{
    map.cells = context_tensor(context, map.cells.rows, map.cells.cols, differentiable);
    return map;
}

static void score_backward(Context *context, const void *call)
{
    context->device->table->score_backward(context->device, call);
}

AttentionMap op_score(Context *context, Tensor queries, Tensor keys, const AttentionScope *scope)
{
    assert(scope->queries.count == scope->keys.count && queries.cols % scope->heads == 0);
    int longest = 0;
    for (int s = 0; context_ok(context) && s < scope->keys.count; s++)
        longest = MAX(longest, sequence_length(scope->keys, s));
    Tensor cells =
        context_tensor(context, queries.rows, scope->heads * longest, queries.grad || keys.grad);
    ScoreCall call = {queries, keys, {cells, scope->queries, scope->keys, scope->heads}};
    if (!context_ok(context)) return call.map;
    context->device->table->score(context->device, &call);
    context_record(context, cells, score_backward, &call, sizeof call);
    return call.map;
}

static const float *drop_heads(Context *context, int heads, float chance, int tied)
{
    float *scales = context_push(context, heads * sizeof *scales);
    if (!scales) return NULL;
    uint64_t key = context_next_key(context);
    int kept = 0;
    for (int head = 0; head < heads; head++) kept += random_uniform(key, head / tied) >= chance;
    for (int head = 0; head < heads; head++)
        scales[head] = random_uniform(key, head / tied) >= chance ? (float)heads / (float)kept : 0;
    return scales;
}

static void mix_backward(Context *context, const void *call)
{
    context->device->table->mix_backward(context->device, call);
}

Tensor op_mix(Context *context, AttentionMap weights, Tensor values, float head_drop, int tied)
{
    Tensor out =
        context_tensor(context, weights.cells.rows, values.cols, weights.cells.grad || values.grad);
    MixCall call = {weights, values, out, NULL};
    if (context->recording && head_drop > 0)
        call.head_scales = drop_heads(context, weights.heads, head_drop, tied);
    if (!context_ok(context)) return out;
    context->device->table->mix(context->device, &call);
    context_record(context, out, mix_backward, &call, sizeof call);
    return out;
}

void op_guide_map(Context *context, AttentionMap weights, Guide guide, double *charge)
{
    assert(guide.heads <= weights.heads);
    if (!guide.heads) return;
    MapGuideCall call = {weights, guide,
                         context_tensor(context, weights.cells.rows, guide.heads, false)};
    if (!context_ok(context)) return;
    context_require_memory(context, context->device->table->map_guide(context->device, &call));
    *charge += op_sum(context, call.charges, 0, 1);
}

static void locate_backward(Context *context, const void *call)
{
    context->device->table->locate_backward(context->device, call);
}

AttentionMap op_locate(Context *context, AttentionMap scores, const Weight *filters)
{
    assert(filters->values.rows == scores.heads);
    LocateCall call = {scores, map_like(context, scores, scores.cells.grad || filters->values.grad),
                       filters->values};
    if (!context_ok(context)) return call.out;
    context->device->table->locate(context->device, &call);
    context_record(context, call.out.cells, locate_backward, &call, sizeof call);
    return call.out;
}

static void expect_stops_backward(Context *context, const void *call)
{
    context_require_memory(context,
                           context->device->table->expect_stops_backward(context->device, call));
}

AttentionMap op_expect_stops(Context *context, AttentionMap energies, StopTraining training,
                             StopCharges *charges)
{
    if (!context->recording) training.noise = 0;
    if (training.noise > 0) training.key = context_next_key(context);
    StopCall call = {energies, map_like(context, energies, energies.cells.grad),
                     .training = training};
    call.chances = map_like(context, energies, false);
    call.arrivals = map_like(context, energies, false);
    call.charges = context_tensor(context, energies.cells.rows, 2 * energies.heads, false);
    if (!context_ok(context)) return call.out;
    context->device->table->expect_stops(context->device, &call);
    charges->quantity += op_sum(context, call.charges, 0, 2);
    charges->target += op_sum(context, call.charges, 1, 2);
    context_record(context, call.out.cells, expect_stops_backward, &call, sizeof call);
    return call.out;
}

static void chunk_backward(Context *context, const void *call)
{
    context_require_memory(context, context->device->table->chunk_backward(context->device, call));
}

AttentionMap op_chunk(Context *context, AttentionMap stops, AttentionMap scores, int width)
{
    assert(scores.heads % stops.heads == 0 && width > 0);
    ChunkCall call = {stops, scores,
                      map_like(context, scores, stops.cells.grad || scores.cells.grad), width};
    if (!context_ok(context)) return call.out;
    context_require_memory(context, context->device->table->chunk(context->device, &call));
    context_record(context, call.out.cells, chunk_backward, &call, sizeof call);
    return call.out;
}

void op_track(Context *context, const TrackCall *call)
{
    assert(!call->cross_kvs[0][call->layer].quantized);
    if (context_ok(context))
        context_require_memory(context, context->device->table->track(context->device, call));
}

void op_store_stop_keys(Context *context, const CrossKv *kv, Tensor stop_keys)
{
    if (!context_ok(context)) return;
    context->device->table->copy(context->device, kv->stop_keys, stop_keys.data,
                                 tensor_size(stop_keys));
}
