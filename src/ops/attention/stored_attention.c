/* Attention to keys and values that outlive a step. */
#include <assert.h>

#include "ops/ops.h"

void op_memory_store(Context *context, const Memory *memory, Tensor keys, Tensor values)
{
    if (!context_ok(context)) return;
    assert(keys.rows == memory->length && keys.cols == memory->width);
    context_require_memory(
        context, context->device->table->memory_store(context->device, memory, keys, values));
}

Tensor op_memory_attention(Context *context, Tensor queries, Sequences sequences,
                           const Memory *const *memories, int layer)
{
    MemoryAttentionCall call = {queries, context_tensor(context, queries.rows, queries.cols, false),
                                sequences, memories, layer};
    if (!context_ok(context)) return call.out;
    context_require_memory(context,
                           context->device->table->memory_attention(context->device, &call));
    return call.out;
}

float *op_memory_scores(Context *context, Tensor queries, const Memory *memory, int head)
{
    float *scores = context_push(context, sizeof *scores * queries.rows * memory->length);
    if (!scores) return NULL;
    context_require_memory(context, context->device->table->memory_scores(context->device, memory,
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
