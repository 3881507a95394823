#include <string.h>

#include "device/cpu/cpu.h"

/* Adds a row, turned one way or the other, to `out`. */
static void add_turned(const RotateCall *call, int row, float direction, const float *restrict x,
                       float *restrict out)
{
    int half = call->angles.cols / 2;
    const float *sines = tensor_row(call->angles, row), *cosines = sines + half;
    for (int head = 0; head < call->x.cols; head += 2 * half) {
        for (int i = 0; i < half; i++) {
            float a = x[head + i], b = x[head + half + i], sine = direction * sines[i];
            out[head + i] += a * cosines[i] - b * sine;
            out[head + half + i] += a * sine + b * cosines[i];
        }
    }
}

static void rotate_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const RotateCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->x.rows); r++) {
        memset(tensor_row(call->out, r), 0, call->out.cols * sizeof(float));
        add_turned(call, r, 1, tensor_row(call->x, r), tensor_row(call->out, r));
    }
}

void cpu_rotate(Device *device, const RotateCall *call)
{
    cpu_run(device, rotate_rows, call, howmany(call->x.rows, ROWS_PER_TASK));
}

/* A rotation's transpose is its inverse. */
static void rotate_rows_back(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const RotateCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->x.rows); r++) {
        add_turned(call, r, -1, tensor_grad_row(call->out, r), tensor_grad_row(call->x, r));
    }
}

void cpu_rotate_backward(Device *device, const RotateCall *call)
{
    cpu_run(device, rotate_rows_back, call, howmany(call->x.rows, ROWS_PER_TASK));
}
