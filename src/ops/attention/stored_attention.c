/* Attention to keys and values that outlive a step. */
#include <assert.h>

#include "ops/ops.h"

void op_cross_kv_store(Context *context, const CrossKv *kv, Tensor keys, Tensor values)
{
    if (!context_ok(context)) return;
    assert(keys.rows == kv->length && keys.cols == kv->width);
    context_require_memory(
        context, context->device->table->cross_kv_store(context->device, kv, keys, values));
}

Tensor op_cross_kv_attention(Context *context, Tensor queries, Sequences sequences,
                             const CrossKv *const *cross_kvs, int layer)
{
    CrossKvAttentionCall call = {queries,
                                 context_tensor(context, queries.rows, queries.cols, false),
                                 sequences, cross_kvs, layer};
    if (!context_ok(context)) return call.out;
    context_require_memory(context,
                           context->device->table->cross_kv_attention(context->device, &call));
    return call.out;
}

float *op_cross_kv_scores(Context *context, Tensor queries, const CrossKv *kv, int head)
{
    float *scores = context_push(context, sizeof *scores * queries.rows * kv->length);
    if (!scores) return NULL;
    context_require_memory(context, context->device->table->cross_kv_scores(context->device, kv,
                                                                            queries, head, scores));
    return context_ok(context) ? scores : NULL;
}

Tensor op_cache_attention(Context *context, Tensor queries, Tensor keys, Tensor values,
                          const CacheView *views, const AttentionScope *scope, int layer)
{
    CacheAttentionCall call = {
        queries, keys,         values, context_tensor(context, queries.rows, queries.cols, false),
        views,   scope->heads, layer,  scope->context};
    if (!context_ok(context)) return call.out;
    context_require_memory(context,
                           context->device->table->cache_attention(context->device, &call));
    return call.out;
}
