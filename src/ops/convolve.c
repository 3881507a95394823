/* A convolution is an unfolding and a linear layer, so it shares that layer's kernels. */
#include "ops/ops.h"

static void unfold_backward(Context *context, const void *call)
{
    context->device->table->unfold_backward(context->device, call);
}

Tensor op_convolve(Context *context, Tensor x, Sequences *sequences, const Convolution *convolution,
                   Activation activation)
{
    int *offsets = context_push(context, (sequences->count + 1) * sizeof *offsets);
    if (!offsets) return (Tensor){.rows = x.rows, .cols = convolution->linear.weight.values.rows};
    offsets[0] = 0;
    for (int s = 0; s < sequences->count; s++) {
        offsets[s + 1] = offsets[s] + howmany(sequence_length(*sequences, s), convolution->stride);
    }
    ArenaMark mark = context->arena.top;
    UnfoldCall call = {
        x,
        context_tensor(context, offsets[sequences->count], x.cols * convolution->taps, x.grad),
        *sequences,
        {sequences->count, offsets},
        convolution->taps,
        convolution->stride};
    *sequences = call.out_sequences;
    if (context_ok(context)) context->device->table->unfold(context->device, &call);
    context_record(context, call.out, unfold_backward, &call, sizeof call);
    return context_keep_only(
        context, mark, op_linear(context, call.out, &convolution->linear, activation, (Tensor){0}));
}
