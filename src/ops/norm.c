#include "ops/ops.h"

static void norm_backward(Context *context, const void *call)
{
    context_require_memory(context, context->device->table->norm_backward(context->device, call));
}

Tensor op_norm(Context *context, Tensor x, const Norm *norm)
{
    Tensor gain = norm->gain.values, bias = norm->bias.values;
    NormCall call = {x, gain, bias,
                     context_tensor(context, x.rows, x.cols, x.grad || gain.grad || bias.grad),
                     1e-5f};
    if (!context_ok(context)) return call.out;
    context->device->table->norm(context->device, &call);
    context_record(context, call.out, norm_backward, &call, sizeof call);
    return call.out;
}
