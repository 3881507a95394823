#include <assert.h>

#include "ops/ops.h"

static void linear_backward(Context *context, const void *call)
{
    context->device->table->linear_backward(context->device, call);
}

Tensor op_linear(Context *context, Tensor x, const Linear *linear, Activation activation,
                 Tensor residual)
{
    Tensor weight = linear->weight.values, bias = linear->bias.values;
    assert(x.cols == weight.cols);
    LinearCall call = {x,
                       context_tensor(context, x.rows, weight.rows,
                                      x.grad || weight.grad || bias.grad || residual.grad),
                       linear->weight,
                       bias,
                       residual,
                       activation,
                       {0}};
    assert(!call.out.grad || !linear->weight.packed);
    if (call.out.grad && activation != ACTIVATION_NONE) {
        call.before_activation = context_tensor(context, x.rows, weight.rows, false);
    }
    if (!context_ok(context)) return call.out;
    context_require_memory(context, context->device->table->linear(context->device, &call));
    context_record(context, call.out, linear_backward, &call, sizeof call);
    return call.out;
}
