#include <assert.h>

#include "ops/ops.h"

static void attention_backward(Context *context, const void *call)
{
    context_require_memory(context,
                           context->device->table->attention_backward(context->device, call));
}

/* In int8, keys and values are packed just as a decoder's are, used once and dropped. */
static Tensor attend_quantized(Context *context, Tensor queries, Tensor keys, Tensor values,
                               const AttentionScope *scope)
{
    CrossKv kv = {NULL, keys.rows, keys.cols, scope->heads, .quantized = true};
    if (scope->sampled) kv.sampled = *scope->sampled;
    kv.data = context_push_on_device(context, context->device->table->cross_kv_size(&kv));
    op_cross_kv_store(context, &kv, keys, values);
    return op_cross_kv_attention(context, queries, scope->queries, &(const CrossKv *){&kv}, 0);
}

Tensor op_attention(Context *context, Tensor queries, Tensor keys, Tensor values,
                    const AttentionScope *scope)
{
    assert(scope->queries.count == scope->keys.count && queries.cols % scope->heads == 0);
    if (context->quantized && !scope->causal && !scope->relative.distances.rows) {
        assert(scope->keys.count == 1 && !scope->context && !context->recording);
        return attend_quantized(context, queries, keys, values, scope);
    }
    Tensor out = context_tensor(context, queries.rows, queries.cols,
                                queries.grad || keys.grad || values.grad ||
                                    scope->relative.queries.grad || scope->relative.distances.grad);
    AttentionCall call = {queries,
                          keys,
                          values,
                          out,
                          scope->queries,
                          scope->keys,
                          scope->heads,
                          scope->causal,
                          scope->context,
                          .guide = scope->guide,
                          .sampled = scope->sampled,
                          .relative = scope->relative};
    call.quantized = context->quantized && !scope->causal && !scope->context && !out.grad &&
                     !scope->guide.heads && !scope->sampled;
    if (out.grad) call.log_sums = context_tensor(context, queries.rows, scope->heads, false);
    if (call.guide.heads)
        call.charges = context_tensor(context, queries.rows, call.guide.heads, false);
    if (!context_ok(context)) return out;
    if (call.guide.chosen)
        context->device->table->clear(context->device, call.charges.data,
                                      tensor_size(call.charges));
    context_require_memory(context, context->device->table->attention(context->device, &call));
    if (call.guide.heads) *scope->charge += op_sum(context, call.charges, 0, 1);
    context_record(context, out, attention_backward, &call, sizeof call);
    return out;
}
