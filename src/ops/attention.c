#include <assert.h>

#include "ops/ops.h"

static void attention_backward(Context *context, const void *call)
{
    context_require_memory(context,
                           context->device->table->attention_backward(context->device, call));
}

/* In int8, keys and values are packed just as a decoder's are, used once and dropped. */
static Tensor attend_quantized(Context *context, Tensor queries, Sequences query_sequences,
                               Tensor keys, Tensor values, int heads)
{
    Memory memory = {NULL, keys.rows, keys.cols, heads, true};
    memory.data = context_push(context, context->device->table->memory_size(&memory));
    op_memory_store(context, &memory, keys, values);
    return op_memory_attention(context, queries, query_sequences, &(const Memory *){&memory}, 0);
}

Tensor op_attention(Context *context, Tensor queries, Sequences query_sequences, Tensor keys,
                    Tensor values, Sequences key_sequences, int heads, bool causal)
{
    assert(query_sequences.count == key_sequences.count && queries.cols % heads == 0);
    if (context->quantized && !causal) {
        assert(key_sequences.count == 1 && !context->recording);
        return attend_quantized(context, queries, query_sequences, keys, values, heads);
    }
    Tensor out = context_tensor(context, queries.rows, queries.cols,
                                queries.grad || keys.grad || values.grad);
    AttentionCall call = {queries,       keys,  values, out, query_sequences,
                          key_sequences, heads, causal, {0}};
    if (out.grad) call.log_sums = context_tensor(context, queries.rows, heads, false);
    if (!context_ok(context)) return out;
    context_require_memory(context, context->device->table->attention(context->device, &call));
    context_record(context, out, attention_backward, &call, sizeof call);
    return out;
}
