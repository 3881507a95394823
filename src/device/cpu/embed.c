#include "device/cpu/cpu.h"

static void embed_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const EmbedCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->out.rows); r++) {
        float *out = tensor_row(call->out, r);
        if (call->table.packed)
            unpack_column(call->table.packed, call->indices[r], call->out.cols, out);
        const float *entry =
            call->table.packed ? out : tensor_row(call->table.values, call->indices[r]);
        Epilogue add = {.residual = call->addend.data ? tensor_row(call->addend, r) : NULL};
        cpu->kernels.finish(entry, call->out.cols, &add, out);
    }
}

void cpu_embed(Device *device, const EmbedCall *call)
{
    cpu_run(device, embed_rows, call, howmany(call->out.rows, ROWS_PER_TASK));
}

/* On one thread, since indices repeat. */
void cpu_embed_backward(Device *device, const EmbedCall *call)
{
    (void)device;
    Tensor table = call->table.values;
    for (int r = 0; r < call->out.rows; r++) {
        const float *above = tensor_grad_row(call->out, r);
        if (table.grad) add_floats(tensor_grad_row(table, call->indices[r]), above, table.cols);
        if (call->addend.grad) add_floats(tensor_grad_row(call->addend, r), above, table.cols);
    }
}
