/* The products that end in an epilogue: with a matrix, and element by element. */
#include <assert.h>

#include "ops/ops.h"

static bool is_activation(Activation activation)
{
    switch (activation) {
    case ACTIVATION_NONE:
    case ACTIVATION_GELU:
    case ACTIVATION_RELU:
    case ACTIVATION_SILU:
    case ACTIVATION_TANH:
    case ACTIVATION_SIGMOID:
        return true;
    }
    return false;
}

static Finish prepare_finish(Context *context, int rows, int cols, bool differentiable, Tensor bias,
                             Then then)
{
    if (!is_activation(then.activation) && context_ok(context))
        error_set(&context->error, ASR_ERROR_FORMAT, "activation %d is unknown",
                  (int)then.activation);
    Finish finish = {
        context_tensor(context, rows, cols, differentiable || bias.grad || then.residual.grad),
        bias, then.residual, then.activation, .dropout = {.scale = then.scale}};
    if (finish.out.grad && then.activation != ACTIVATION_NONE)
        finish.before_activation = context_tensor(context, rows, cols, false);
    if (then.dropout && context->recording && context->dropout > 0) {
        finish.dropout =
            (Dropout){(then.scale != 0 ? then.scale : 1) / (1 - context->dropout),
                      (uint32_t)context_next_key(context), (uint32_t)(context->dropout * 0x1p32)};
    }
    return finish;
}

static void linear_backward(Context *context, const void *call)
{
    context->device->table->linear_backward(context->device, call);
}

static Tensor multiply_into(Context *context, Tensor x, const Weight *weight, Finish finish)
{
    assert(x.cols == weight->values.cols);
    assert(!finish.out.grad || !x.grad || !weight->packed || weight->packed_transpose);
    LinearCall call = {x, *weight, finish, context->recording && context->coarse};
    if (!context_ok(context)) return finish.out;
    context_require_memory(context, context->device->table->linear(context->device, &call));
    context_record(context, finish.out, linear_backward, &call, sizeof call);
    return finish.out;
}

static Tensor multiply(Context *context, Tensor x, const Linear *linear, Then then)
{
    Tensor weight = linear->weight.values;
    return multiply_into(context, x, &linear->weight,
                         prepare_finish(context, x.rows, weight.rows, x.grad || weight.grad,
                                        linear->bias.values, then));
}

/* The CPU makes an int8 product's sums aside, so they can be added in place, which saves a tensor
 * and its gradient. */
static Tensor add_product(Context *context, Tensor x, const Linear *linear, Tensor addend)
{
    if (!linear->weight.packed_transpose)
        return multiply(context, x, linear, (Then){.residual = addend});
    Tensor values = {addend.data, NULL, addend.rows, addend.cols};
    return multiply_into(context, x, &linear->weight,
                         (Finish){addend, linear->bias.values, .residual = values});
}

Tensor op_linear(Context *context, Tensor x, const Linear *linear, Then then)
{
    const Adapter *adapter = &linear->adapter;
    if (adapter->scale == 0) return multiply(context, x, linear, then);
    Tensor narrow =
        multiply(context, x, &(Linear){.weight = adapter->down}, (Then){.scale = adapter->scale});
    /* A residual comes last, so the change can join it only if nothing lies between them. */
    bool plain = then.activation == ACTIVATION_NONE && then.scale == 0 &&
                 !(then.dropout && context->dropout > 0);
    Tensor change =
        multiply(context, narrow, &(Linear){.weight = adapter->up}, plain ? then : (Then){0});
    Tensor sums = add_product(context, x, linear, change);
    return plain ? sums : op_pointwise(context, sums, (Tensor){0}, then);
}

static void pointwise_backward(Context *context, const void *call)
{
    context->device->table->pointwise_backward(context->device, call);
}

Tensor op_pointwise(Context *context, Tensor x, Tensor factor, Then then)
{
    PointwiseCall call = {
        x, factor,
        prepare_finish(context, x.rows, x.cols, x.grad || factor.grad, (Tensor){0}, then)};
    if (!context_ok(context)) return call.finish.out;
    context->device->table->pointwise(context->device, &call);
    context_record(context, call.finish.out, pointwise_backward, &call, sizeof call);
    return call.finish.out;
}
