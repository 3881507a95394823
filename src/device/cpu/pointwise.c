/* The epilogue of a product, and the op that is little else. */
#include "device/cpu/cpu.h"

static Dropout dropout_from(Dropout dropout, size_t element)
{
    dropout.key += (uint32_t)element;
    return dropout;
}

void cpu_finish(const Kernels *kernels, const Finish *finish, const float *sums, int row,
                int column, int count)
{
    size_t at = (size_t)row * finish->out.cols + column;
    Epilogue epilogue = {.bias = finish->bias.data ? finish->bias.data + column : NULL};
    if (finish->before_activation.data)
        kernels->finish(sums, count, &epilogue, finish->before_activation.data + at);
    epilogue.activation = finish->activation;
    epilogue.dropout = dropout_from(finish->dropout, at);
    epilogue.residual = finish->residual.data ? finish->residual.data + at : NULL;
    kernels->finish(sums, count, &epilogue, finish->out.data + at);
}

void cpu_finish_backward(const Kernels *kernels, const Finish *finish, int row)
{
    int count = finish->out.cols;
    float *gradient = tensor_grad_row(finish->out, row);
    if (finish->residual.grad) add_floats(tensor_grad_row(finish->residual, row), gradient, count);
    if (finish->activation == ACTIVATION_NONE && finish->dropout.scale == 0) return;
    const float *before =
        finish->before_activation.data ? tensor_row(finish->before_activation, row) : NULL;
    Epilogue epilogue = {.activation = finish->activation,
                         .dropout = dropout_from(finish->dropout, (size_t)row * count)};
    kernels->finish_backward(gradient, before, count, epilogue);
}

static void pointwise_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const PointwiseCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->x.rows); r++) {
        const float *sums = tensor_row(call->x, r);
        if (call->factor.data) {
            const float *factor = tensor_row(call->factor, r);
            float *out = tensor_row(call->finish.out, r);
            for (int i = 0; i < call->x.cols; i++) out[i] = sums[i] * factor[i];
            sums = out;
        }
        cpu_finish(&cpu->kernels, &call->finish, sums, r, 0, call->x.cols);
    }
}

void cpu_pointwise(Device *device, const PointwiseCall *call)
{
    cpu_run(device, pointwise_rows, call, howmany(call->x.rows, ROWS_PER_TASK));
}

/* Each of two factors gets the gradient times the other. */
static void add_factor_gradient(Tensor factor, Tensor other, int row, const float *gradient)
{
    if (!factor.grad) return;
    float *out = tensor_grad_row(factor, row);
    const float *times = other.data ? tensor_row(other, row) : NULL;
    for (int i = 0; i < factor.cols; i++) out[i] += times ? gradient[i] * times[i] : gradient[i];
}

static void pointwise_rows_backward(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const PointwiseCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->x.rows); r++) {
        cpu_finish_backward(&cpu->kernels, &call->finish, r);
        add_factor_gradient(call->x, call->factor, r, tensor_grad_row(call->finish.out, r));
        add_factor_gradient(call->factor, call->x, r, tensor_grad_row(call->finish.out, r));
    }
}

void cpu_pointwise_backward(Device *device, const PointwiseCall *call)
{
    cpu_run(device, pointwise_rows_backward, call, howmany(call->x.rows, ROWS_PER_TASK));
}
