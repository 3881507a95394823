#include <string.h>

#include "device/cpu/cpu.h"

/* The output rows of a sequence for which a tap reads inside it, `shift` rows away. */
typedef struct {
    int first, end, shift;
} TapRows;

static TapRows reach_of(const DepthwiseCall *call, int sequence, int tap)
{
    const int *rows = call->sequences.offsets + sequence;
    int shift = tap - call->weight.rows / 2;
    return (TapRows){rows[0] + MAX(0, -shift), rows[1] - MAX(0, shift), shift};
}

static void filter_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const DepthwiseCall *call = argument;
    for (int r = task * ROWS_PER_TASK, sequence = 0; r < task_end(task, call->x.rows); r++) {
        while (r >= call->sequences.offsets[sequence + 1]) sequence++;
        float *out = tensor_row(call->out, r);
        memcpy(out, call->bias.data, tensor_size(call->bias));
        for (int tap = 0; tap < call->weight.rows; tap++) {
            TapRows reach = reach_of(call, sequence, tap);
            if (r < reach.first || r >= reach.end) continue;
            add_float_products(out, tensor_row(call->weight, tap),
                               tensor_row(call->x, r + reach.shift), call->x.cols);
        }
    }
}

void cpu_depthwise(Device *device, const DepthwiseCall *call)
{
    cpu_run(device, filter_rows, call, howmany(call->x.rows, ROWS_PER_TASK));
}

/* dx[t + shift] += weight[tap] dout[t] */
static void input_gradient(const Cpu *cpu, const void *argument, int sequence, void *scratch)
{
    (void)cpu, (void)scratch;
    const DepthwiseCall *call = argument;
    const int *rows = call->sequences.offsets + sequence;
    for (int r = rows[0]; r < rows[1]; r++) {
        for (int tap = 0; tap < call->weight.rows; tap++) {
            TapRows reach = reach_of(call, sequence, tap);
            if (r < reach.first || r >= reach.end) continue;
            add_float_products(tensor_grad_row(call->x, r + reach.shift),
                               tensor_row(call->weight, tap), tensor_grad_row(call->out, r),
                               call->x.cols);
        }
    }
}

/* dweight[tap] += x[t + shift] dout[t]. The task after the last tap sums the bias's gradient. */
static void parameter_gradient(const Cpu *cpu, const void *argument, int tap, void *scratch)
{
    (void)cpu, (void)scratch;
    const DepthwiseCall *call = argument;
    if (tap == call->weight.rows) {
        for (int r = 0; call->bias.grad && r < call->out.rows; r++)
            add_floats(call->bias.grad, tensor_grad_row(call->out, r), call->x.cols);
        return;
    }
    for (int s = 0; call->weight.grad && s < call->sequences.count; s++) {
        TapRows reach = reach_of(call, s, tap);
        for (int r = reach.first; r < reach.end; r++) {
            add_float_products(tensor_grad_row(call->weight, tap),
                               tensor_row(call->x, r + reach.shift), tensor_grad_row(call->out, r),
                               call->x.cols);
        }
    }
}

void cpu_depthwise_backward(Device *device, const DepthwiseCall *call)
{
    if (call->x.grad) cpu_run(device, input_gradient, call, call->sequences.count);
    cpu_run(device, parameter_gradient, call, call->weight.rows + 1);
}
