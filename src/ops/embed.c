#include "ops/ops.h"

static void embed_backward(Context *context, const void *call)
{
    context->device->table->embed_backward(context->device, call);
}

Tensor op_embed(Context *context, const Weight *table, const int32_t *indices, int count,
                Tensor addend)
{
    EmbedCall call = {
        *table, indices, addend,
        context_tensor(context, count, table->values.cols, table->values.grad || addend.grad)};
    if (!context_ok(context)) return call.out;
    context->device->table->embed(context->device, &call);
    context_record(context, call.out, embed_backward, &call, sizeof call);
    return call.out;
}
