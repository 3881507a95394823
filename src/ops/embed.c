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

Tensor op_split(Context *context, Tensor x, int parts, int index)
{
    int32_t *rows = context_push(context, x.rows * sizeof *rows);
    for (int r = 0; rows && r < x.rows; r++) rows[r] = r * parts + index;
    return op_gather(context, tensor_reshape(x, x.cols / parts), rows, x.rows);
}

Tensor op_transpose(Context *context, Tensor x)
{
    int count = x.rows * x.cols;
    int32_t *cells = context_push(context, count * sizeof *cells);
    for (int i = 0; cells && i < count; i++) cells[i] = i % x.rows * x.cols + i / x.rows;
    return tensor_reshape(op_gather(context, tensor_reshape(x, 1), cells, count), x.rows);
}

Tensor op_add_row(Context *context, Tensor x, Tensor row)
{
    int32_t *first = context_push(context, x.rows * sizeof *first);
    for (int r = 0; first && r < x.rows; r++) first[r] = 0;
    return op_embed(context, &(Weight){.values = tensor_reshape(row, x.cols)}, first, x.rows, x);
}
