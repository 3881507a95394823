/* Ops that only move values: embedding, and unfolding for a convolution. */
#include <string.h>

#include "device/cpu/cpu.h"

enum { TASK_ROWS = 64 };

static void embed_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const EmbedCall *call = argument;
    for (int r = task * TASK_ROWS; r < MIN((task + 1) * TASK_ROWS, call->out.rows); r++) {
        float *out = tensor_row(call->out, r);
        if (call->table.packed)
            unpack_column(call->table.packed, call->indices[r], call->out.cols, out);
        const float *entry =
            call->table.packed ? out : tensor_row(call->table.values, call->indices[r]);
        Epilogue add = {.residual = call->addend.data ? tensor_row(call->addend, r) : NULL};
        cpu->kernels.finish(entry, call->out.cols, add, out);
    }
}

void cpu_embed(Device *device, const EmbedCall *call)
{
    cpu_run(device, embed_rows, call, howmany(call->out.rows, TASK_ROWS));
}

/* On one thread, since indices repeat. */
void cpu_embed_backward(Device *device, const EmbedCall *call)
{
    const Kernels *kernels = &((Cpu *)device)->kernels;
    for (int r = 0; r < call->out.rows; r++) {
        float *targets[] = {
            call->table.values.grad ? tensor_grad_row(call->table.values, call->indices[r]) : NULL,
            call->addend.grad ? tensor_grad_row(call->addend, r) : NULL};
        Epilogue add = {.residual = tensor_grad_row(call->out, r)};
        for (int i = 0; i < 2; i++) {
            if (targets[i]) kernels->finish(targets[i], call->out.cols, add, targets[i]);
        }
    }
}

/* The input row that one tap of an output row reads, or -1 for padding. */
static int source_row(const UnfoldCall *call, int sequence, int row, int tap)
{
    int frame = (row - call->out_sequences.offsets[sequence]) * call->stride + tap - call->taps / 2;
    bool inside = frame >= 0 && frame < sequence_length(call->x_sequences, sequence);
    return inside ? call->x_sequences.offsets[sequence] + frame : -1;
}

static void unfold_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const UnfoldCall *call = argument;
    int sequence = 0, taps = call->taps, channels = call->x.cols;
    for (int r = task * TASK_ROWS; r < MIN((task + 1) * TASK_ROWS, call->out.rows); r++) {
        while (r >= call->out_sequences.offsets[sequence + 1]) sequence++;
        for (int tap = 0; tap < taps; tap++) {
            int source = source_row(call, sequence, r, tap);
            float *out = tensor_row(call->out, r) + tap;
            const float *x = source < 0 ? NULL : tensor_row(call->x, source);
            for (int c = 0; c < channels; c++) out[c * taps] = x ? x[c] : 0;
        }
    }
}

void cpu_unfold(Device *device, const UnfoldCall *call)
{
    cpu_run(device, unfold_rows, call, howmany(call->out.rows, TASK_ROWS));
}

static void fold_sequence(const Cpu *cpu, const void *argument, int sequence, void *scratch)
{
    (void)cpu, (void)scratch;
    const UnfoldCall *call = argument;
    const int *rows = call->out_sequences.offsets + sequence;
    for (int r = rows[0]; r < rows[1]; r++) {
        for (int tap = 0; tap < call->taps; tap++) {
            int source = source_row(call, sequence, r, tap);
            if (source < 0) continue;
            const float *above = tensor_grad_row(call->out, r) + tap;
            float *dx = tensor_grad_row(call->x, source);
            for (int c = 0; c < call->x.cols; c++) dx[c] += above[c * call->taps];
        }
    }
}

void cpu_unfold_backward(Device *device, const UnfoldCall *call)
{
    cpu_run(device, fold_sequence, call, call->out_sequences.count);
}
