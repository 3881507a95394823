/* Layer normalisation, with a warp for each row. */
#include "device/cuda/kernel.cuh"

typedef struct {
    float mean, inverse; /* of the deviation */
} Moments;

ON_GPU Moments measure_row(const float *x, int count, float epsilon)
{
    float sum = 0, squares = 0;
    IN_WARP (i, 0, count) sum += x[i];
    float mean = warp_sum(sum) / (float)count;
    IN_WARP (i, 0, count) squares += (x[i] - mean) * (x[i] - mean);
    Moments moments = {mean, 1 / sqrtf(warp_sum(squares) / (float)count + epsilon)};
    return moments;
}

ON_GPU float standardised(float x, Moments moments)
{
    return (x - moments.mean) * moments.inverse;
}

KERNEL(normalize_rows, NormCall)
{
    int count = call.x.cols;
    BY_WARP (row, (size_t)call.x.rows) {
        const float *x = call.x.data + row * count;
        float *out = call.out.data + row * count;
        Moments moments = measure_row(x, count, call.epsilon);
        IN_WARP (i, 0, count)
            out[i] = standardised(x[i], moments) * call.gain.data[i] + call.bias.data[i];
    }
}

void cuda_norm(Device *device, const NormCall *call)
{
    LAUNCH_WARPS((Gpu *)device, normalize_rows, call->x.rows, *call);
}

typedef struct {
    NormCall norm;
    Moments *moments; /* of each row */
    Parts parts;
    float *gain_parts, *bias_parts;
} NormBackward;

/* With z the standardised row and g = gain * above: dx = (g - mean(g) - z mean(g z)) / deviation.
 */
KERNEL(norm_input_gradient, NormBackward)
{
    int count = call.norm.x.cols;
    const float *gain = call.norm.gain.data;
    BY_WARP (row, (size_t)call.norm.x.rows) {
        const float *x = call.norm.x.data + row * count, *above = call.norm.out.grad + row * count;
        Moments moments = measure_row(x, count, call.norm.epsilon);
        if (!lane()) call.moments[row] = moments;
        if (!call.norm.x.grad) continue;
        float sum_g = 0, sum_gz = 0, *out = call.norm.x.grad + row * count;
        IN_WARP (i, 0, count) {
            sum_g += gain[i] * above[i];
            sum_gz += gain[i] * above[i] * standardised(x[i], moments);
        }
        float mean_g = warp_sum(sum_g) / (float)count, mean_gz = warp_sum(sum_gz) / (float)count;
        IN_WARP (i, 0, count) {
            out[i] += (gain[i] * above[i] - mean_g - standardised(x[i], moments) * mean_gz) *
                      moments.inverse;
        }
    }
}

/* dgain = above z, and dbias = above. */
KERNEL(norm_parameter_parts, NormBackward)
{
    Tensor x = call.norm.x;
    BY_THREAD (i, (size_t)call.parts.count * x.cols) {
        int first = (int)(i / x.cols) * call.parts.rows;
        float of_gain = 0, of_bias = 0;
        for (int row = first; row < MIN(first + call.parts.rows, x.rows); row++) {
            size_t at = (size_t)row * x.cols + i % x.cols;
            of_gain += call.norm.out.grad[at] * standardised(x.data[at], call.moments[row]);
            of_bias += call.norm.out.grad[at];
        }
        call.gain_parts[i] = of_gain;
        call.bias_parts[i] = of_bias;
    }
}

bool cuda_norm_backward(Device *device, const NormCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Parts parts = gpu_parts(call->x.rows);
    size_t cells = call->gain.grad || call->bias.grad ? (size_t)parts.count * call->x.cols : 0;
    NormBackward back = {*call, (Moments *)gpu_scratch(gpu, 0, call->x.rows * sizeof(Moments)),
                         parts, (float *)gpu_scratch(gpu, 1, cells * sizeof(float)),
                         (float *)gpu_scratch(gpu, 2, cells * sizeof(float))};
    LAUNCH_WARPS(gpu, norm_input_gradient, call->x.rows, back);
    LAUNCH_THREADS(gpu, norm_parameter_parts, cells, back);
    gpu_add_parts(gpu, call->gain.grad, back.gain_parts, parts.count, call->x.cols);
    gpu_add_parts(gpu, call->bias.grad, back.bias_parts, parts.count, call->x.cols);
    return gpu_ok(gpu);
}
