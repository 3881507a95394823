#include <string.h>

#include "device/cpu/cpu.h"

static void normalize_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const NormCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->x.rows); r++) {
        cpu->kernels.layer_norm(tensor_row(call->x, r), call->x.cols, call->gain.data,
                                call->bias.data, call->epsilon, tensor_row(call->out, r));
    }
}

void cpu_norm(Device *device, const NormCall *call)
{
    cpu_run(device, normalize_rows, call, howmany(call->x.rows, ROWS_PER_TASK));
}

/* Each task sums into rows of its own, which are then added up in order. The last row takes the
 * gradient of an input that wants none. */
enum { GAIN_SUM, BIAS_SUM, UNWANTED, TASK_SUMS };

static float *task_sum(const Cpu *cpu, const NormCall *call, int task, int which)
{
    return (float *)cpu->scratch + ((size_t)task * TASK_SUMS + which) * call->x.cols;
}

static void rows_backward(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const NormCall *call = argument;
    NormGradients out = {task_sum(cpu, call, task, UNWANTED), task_sum(cpu, call, task, GAIN_SUM),
                         task_sum(cpu, call, task, BIAS_SUM)};
    memset(out.gain, 0, TASK_SUMS * sizeof(float) * call->x.cols);
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->x.rows); r++) {
        if (call->x.grad) out.x = tensor_grad_row(call->x, r);
        cpu->kernels.layer_norm_backward(tensor_row(call->x, r), call->x.cols, call->gain.data,
                                         call->epsilon, tensor_grad_row(call->out, r), out);
    }
}

bool cpu_norm_backward(Device *device, const NormCall *call)
{
    const Cpu *cpu = (Cpu *)device;
    int tasks = howmany(call->x.rows, ROWS_PER_TASK), count = call->x.cols;
    if (!cpu_reserve_scratch(device, TASK_SUMS * sizeof(float) * tasks * count)) return false;
    cpu_run(device, rows_backward, call, tasks);
    for (int task = 0; task < tasks; task++) {
        if (call->gain.grad)
            add_floats(call->gain.grad, task_sum(cpu, call, task, GAIN_SUM), count);
        if (call->bias.grad)
            add_floats(call->bias.grad, task_sum(cpu, call, task, BIAS_SUM), count);
    }
    return true;
}
