#include "ops/ops.h"

static void unfold_backward(Context *context, const void *call)
{
    context->device->table->unfold_backward(context->device, call);
}

int *strided_offsets(Context *context, Sequences sequences, int stride)
{
    int *offsets = context_push(context, (sequences.count + 1) * sizeof *offsets);
    if (!offsets) return NULL;
    offsets[0] = 0;
    for (int s = 0; s < sequences.count; s++)
        offsets[s + 1] = offsets[s] + howmany(sequence_length(sequences, s), stride);
    return offsets;
}

/* An unfolding and a linear layer, so that it shares that layer's kernels. */
Tensor op_convolve(Context *context, Tensor x, Sequences *sequences, const Convolution *convolution,
                   Activation activation)
{
    Tensor weight = convolution->linear.weight.values;
    int bins = convolution->bins ? howmany(convolution->bins, convolution->stride) : 1;
    int *offsets = strided_offsets(context, *sequences, convolution->stride);
    if (!offsets) return (Tensor){.rows = x.rows, .cols = bins * weight.rows};
    ArenaMark mark = context->arena.top;
    int times = offsets[sequences->count];
    UnfoldCall call = {x,
                       context_tensor(context, times * bins, weight.cols, x.grad),
                       *sequences,
                       {sequences->count, offsets},
                       convolution->taps,
                       convolution->stride,
                       convolution->bins};
    *sequences = call.out_sequences;
    if (context_ok(context)) context->device->table->unfold(context->device, &call);
    context_record(context, call.out, unfold_backward, &call, sizeof call);
    Tensor out =
        op_linear(context, call.out, &convolution->linear, (Then){.activation = activation});
    return context_keep_only(context, mark,
                             (Tensor){out.data, out.grad, times, bins * weight.rows});
}

static void depthwise_backward(Context *context, const void *call)
{
    context->device->table->depthwise_backward(context->device, call);
}

Tensor op_depthwise(Context *context, Tensor x, Sequences sequences, const Linear *filters)
{
    Tensor weight = filters->weight.values, bias = filters->bias.values;
    DepthwiseCall call = {
        x, weight, bias,
        context_tensor(context, x.rows, x.cols, x.grad || weight.grad || bias.grad), sequences};
    if (!context_ok(context)) return call.out;
    context->device->table->depthwise(context->device, &call);
    context_record(context, call.out, depthwise_backward, &call, sizeof call);
    return call.out;
}

static void depthwise_2d_backward(Context *context, const void *call)
{
    context->device->table->depthwise_2d_backward(context->device, call);
}

Tensor op_depthwise_2d(Context *context, Tensor x, Sequences *sequences, const Linear *filters)
{
    Tensor weight = filters->weight.values, bias = filters->bias.values;
    int cols = howmany(x.cols / weight.cols, 2) * weight.cols;
    int *offsets = strided_offsets(context, *sequences, 2);
    if (!offsets) return (Tensor){.rows = x.rows, .cols = cols};
    Tensor out = context_tensor(context, offsets[sequences->count], cols,
                                x.grad || weight.grad || bias.grad);
    Depthwise2dCall call = {x, weight, bias, out, *sequences, {sequences->count, offsets}};
    *sequences = call.out_sequences;
    if (context_ok(context)) context->device->table->depthwise_2d(context->device, &call);
    context_record(context, out, depthwise_2d_backward, &call, sizeof call);
    return call.out;
}
