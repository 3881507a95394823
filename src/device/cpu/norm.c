#include <math.h>

#include "device/cpu/cpu.h"

enum { TASK_ROWS = 64, TASK_COLUMNS = 64 };

static void normalize_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const NormCall *call = argument;
    for (int r = task * TASK_ROWS; r < MIN((task + 1) * TASK_ROWS, call->x.rows); r++) {
        cpu->kernels.layer_norm(tensor_row(call->x, r), call->x.cols, call->gain.data,
                                call->bias.data, call->epsilon, tensor_row(call->out, r));
    }
}

void cpu_norm(Device *device, const NormCall *call)
{
    cpu_run(device, normalize_rows, call, howmany(call->x.rows, TASK_ROWS));
}

typedef struct {
    float mean, inverse_deviation;
} Moments;

typedef struct {
    const NormCall *call;
    Moments *moments; /* of each row */
} Backward;

static Moments measure(const float *x, int count, float epsilon)
{
    float sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += x[i];
    float mean = sum / (float)count;
    for (int i = 0; i < count; i++) squares += (x[i] - mean) * (x[i] - mean);
    return (Moments){mean, 1 / sqrtf(squares / (float)count + epsilon)};
}

/* With z the standardised row and g = gain * dout: dx = (g - mean(g) - z mean(g z)) / deviation. */
static void input_gradients(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const Backward *backward = argument;
    const NormCall *call = backward->call;
    int count = call->x.cols;
    for (int r = task * TASK_ROWS; r < MIN((task + 1) * TASK_ROWS, call->x.rows); r++) {
        const float *x = tensor_row(call->x, r), *above = tensor_grad_row(call->out, r);
        Moments m = backward->moments[r] = measure(x, count, call->epsilon);
        if (!call->x.grad) continue;
        float mean_g = 0, mean_gz = 0, *dx = tensor_grad_row(call->x, r);
        for (int i = 0; i < count; i++) {
            float g = call->gain.data[i] * above[i] / (float)count;
            mean_g += g;
            mean_gz += g * (x[i] - m.mean) * m.inverse_deviation;
        }
        for (int i = 0; i < count; i++) {
            float z = (x[i] - m.mean) * m.inverse_deviation;
            dx[i] += (call->gain.data[i] * above[i] - mean_g - z * mean_gz) * m.inverse_deviation;
        }
    }
}

/* dgain = sum(dout z) and dbias = sum(dout), down the rows. */
static void parameter_gradients(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const Backward *backward = argument;
    const NormCall *call = backward->call;
    for (int r = 0; r < call->x.rows; r++) {
        const float *x = tensor_row(call->x, r), *above = tensor_grad_row(call->out, r);
        Moments m = backward->moments[r];
        for (int i = task * TASK_COLUMNS; i < MIN((task + 1) * TASK_COLUMNS, call->x.cols); i++) {
            if (call->gain.grad)
                call->gain.grad[i] += above[i] * (x[i] - m.mean) * m.inverse_deviation;
            if (call->bias.grad) call->bias.grad[i] += above[i];
        }
    }
}

bool cpu_norm_backward(Device *device, const NormCall *call)
{
    if (!cpu_reserve_scratch(device, call->x.rows * sizeof(Moments))) return false;
    Backward backward = {call, (Moments *)((Cpu *)device)->scratch};
    cpu_run(device, input_gradients, &backward, howmany(call->x.rows, TASK_ROWS));
    cpu_run(device, parameter_gradients, &backward, howmany(call->x.cols, TASK_COLUMNS));
    return true;
}
