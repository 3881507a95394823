/* The ops through which values enter and leave a device. */
#include "ops/ops.h"

Tensor op_input(Context *context, const float *values, int rows, int cols)
{
    Tensor out = context_tensor(context, rows, cols, false);
    if (out.data) context->device->table->copy(context->device, out.data, values, tensor_size(out));
    return out;
}

Tensor op_zeros(Context *context, int rows, int cols)
{
    Tensor out = context_tensor(context, rows, cols, false);
    if (out.data) context->device->table->clear(context->device, out.data, tensor_size(out));
    return out;
}

void op_copy(Context *context, Tensor to, Tensor from)
{
    if (context_ok(context))
        context->device->table->copy(context->device, to.data, from.data, tensor_size(to));
}

float *op_output(Context *context, Tensor tensor)
{
    float *values = context_push(context, tensor_size(tensor));
    if (values)
        context->device->table->copy(context->device, values, tensor.data, tensor_size(tensor));
    return context_ok(context) ? values : NULL;
}

void op_add_gradient(Context *context, Tensor tensor, const float *values, float weight)
{
    ArenaMark mark = context->arena.top;
    float *sums = tensor.grad
                      ? op_output(context, (Tensor){tensor.grad, NULL, tensor.rows, tensor.cols})
                      : NULL;
    if (!sums) return;
    for (size_t i = 0; i < tensor_size(tensor) / sizeof *sums; i++) sums[i] += weight * values[i];
    context->device->table->copy(context->device, tensor.grad, sums, tensor_size(tensor));
    arena_pop_to(&context->arena, mark);
}

typedef struct {
    Tensor part, place;
} Stacking;

static void stack_backward(Context *context, const void *argument)
{
    const Stacking *call = argument;
    ArenaMark mark = context->arena.top;
    const float *above =
        op_output(context, (Tensor){call->place.grad, NULL, call->place.rows, call->place.cols});
    if (above) op_add_gradient(context, call->part, above, 1);
    arena_pop_to(&context->arena, mark);
}

Tensor op_stack(Context *context, const Tensor *parts, int count)
{
    bool differentiable = false;
    for (int i = 0; i < count; i++) differentiable |= parts[i].grad != NULL;
    Tensor out = context_tensor(context, count * parts->rows, parts->cols, differentiable);
    for (int i = 0; i < count; i++) {
        Stacking call = {parts[i], tensor_part(out, i * parts->rows, parts->rows)};
        op_copy(context, call.place, call.part);
        context_record(context, out, stack_backward, &call, sizeof call);
    }
    return out;
}

double op_sum(Context *context, Tensor tensor, int first, int step)
{
    const float *values = op_output(context, tensor);
    double sum = 0;
    for (int i = first; values && i < tensor.rows * tensor.cols; i += step) sum += values[i];
    return sum;
}

void op_answer_queries(Context *context, Tensor logits, Query *queries)
{
    if (context_ok(context))
        context->device->table->answer_queries(context->device, logits, queries);
}
