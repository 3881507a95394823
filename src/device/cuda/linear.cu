/* The products that end in an epilogue: with a matrix, by cuBLAS, and element by element. */
#include "device/cuda/kernel.cuh"

enum { AREA_INPUT, AREA_WEIGHT, AREA_GRADIENT, AREA_BIAS_PARTS, AREA_PADDED };

KERNEL(finish_cells, PointwiseCall)
{
    const Finish *finish = &call.finish;
    BY_THREAD (i, cell_count(finish->out)) {
        float x = call.x.data[i];
        if (call.factor.data) x *= call.factor.data[i];
        if (finish->bias.data) x += finish->bias.data[i % finish->out.cols];
        if (finish->before_activation.data) finish->before_activation.data[i] = x;
        x = activate(x, finish->activation);
        x *= dropout_factor(finish->dropout, i);
        finish->out.data[i] = finish->residual.data ? x + finish->residual.data[i] : x;
    }
}

/* Gives the residual its gradient, and returns that of a sum. */
ON_GPU float unfinish(const Finish *finish, size_t i)
{
    float gradient = finish->out.grad[i];
    if (finish->residual.grad) finish->residual.grad[i] += gradient;
    gradient *= dropout_factor(finish->dropout, i);
    if (finish->activation == ACTIVATION_NONE) return gradient;
    return gradient * activation_slope(finish->before_activation.data[i], finish->activation);
}

void cuda_pointwise(Device *device, const PointwiseCall *call)
{
    LAUNCH_THREADS((Gpu *)device, finish_cells, count_cells(call->x), *call);
}

KERNEL(unfinish_factors, PointwiseCall)
{
    BY_THREAD (i, cell_count(call.x)) {
        float gradient = unfinish(&call.finish, i);
        if (call.x.grad) call.x.grad[i] += gradient * (call.factor.data ? call.factor.data[i] : 1);
        if (call.factor.grad) call.factor.grad[i] += gradient * call.x.data[i];
    }
}

void cuda_pointwise_backward(Device *device, const PointwiseCall *call)
{
    LAUNCH_THREADS((Gpu *)device, unfinish_factors, count_cells(call->x), *call);
}

static const void *operand(Gpu *gpu, int area, Tensor values, bool is_narrow)
{
    if (!is_narrow) return values.data;
    return gpu_narrowed(gpu, area, values.data, count_cells(values));
}

typedef struct {
    const float *padded;
    int stride;
    Tensor out;
} Unpadding;

KERNEL(unpad_rows, Unpadding)
{
    BY_THREAD (i, cell_count(call.out))
        call.out.data[i] = call.padded[i / call.out.cols * call.stride + i % call.out.cols];
}

/* cuBLAS's fast kernels need multiples of this, and a vocabulary is seldom one. */
enum { ALIGNED_COLUMNS = 8, LEAST_PADDED_COLUMNS = 1024 };

/* The aligned columns and the last few are two products, into rows that are padded. */
static void multiply_padded(Gpu *gpu, Multiplication product, Tensor out)
{
    int aligned = out.cols / ALIGNED_COLUMNS * ALIGNED_COLUMNS, stride = aligned + ALIGNED_COLUMNS;
    float *padded = (float *)gpu_scratch(gpu, AREA_PADDED, sizeof *padded * out.rows * stride);
    if (!padded || !gpu_ok(gpu)) return;
    product.out = padded;
    product.out_stride = stride;
    product.columns = aligned;
    gpu_multiply(gpu, product);
    product.b = (const Narrow *)product.b + (size_t)aligned * product.depth;
    product.out += aligned;
    product.columns = out.cols - aligned;
    gpu_multiply(gpu, product);
    Unpadding unpadding = {padded, stride, out};
    LAUNCH_THREADS(gpu, unpad_rows, count_cells(out), unpadding);
}

bool cuda_linear(Device *device, const LinearCall *call)
{
    Gpu *gpu = (Gpu *)device;
    const Finish *finish = &call->finish;
    const void *weight = call->weight.packed;
    bool is_narrow = weight || !device->exact;
    if (!weight) weight = operand(gpu, AREA_WEIGHT, call->weight.values, is_narrow);
    Multiplication product = {.a = operand(gpu, AREA_INPUT, call->x, is_narrow),
                              .b = weight,
                              .out = finish->out.data,
                              .rows = call->x.rows,
                              .columns = finish->out.cols,
                              .depth = call->x.cols,
                              .b_transposed = true,
                              .is_narrow = is_narrow};
    /* In training, a second copy of the logits would take too much memory. */
    if (is_narrow && !finish->out.grad && product.columns >= LEAST_PADDED_COLUMNS &&
        product.columns % ALIGNED_COLUMNS) {
        multiply_padded(gpu, product, finish->out);
    } else {
        gpu_multiply(gpu, product);
    }
    PointwiseCall rest = {.x = finish->out, .finish = *finish};
    if (finish->bias.data || finish->residual.data || finish->activation != ACTIVATION_NONE ||
        finish->dropout.scale != 0)
        cuda_pointwise(device, &rest);
    return gpu_ok(gpu);
}

typedef struct {
    Finish finish;
    Parts parts;
    Narrow *rounded; /* takes the sums' gradient in place of `out.grad`; optional */
    float *bias_parts;
} Unfinishing;

KERNEL(unfinish_sums, Unfinishing)
{
    Tensor out = call.finish.out;
    BY_THREAD (i, (size_t)call.parts.count * out.cols) {
        int first = (int)(i / out.cols) * call.parts.rows;
        float sum = 0;
        for (int row = first; row < MIN(first + call.parts.rows, out.rows); row++) {
            size_t at = (size_t)row * out.cols + i % out.cols;
            float gradient = unfinish(&call.finish, at);
            sum += gradient;
            if (call.rounded) {
                call.rounded[at] = narrow(gradient);
            } else {
                out.grad[at] = gradient;
            }
        }
        call.bias_parts[i] = sum;
    }
}

/* With g the gradient of the sums: dx = g weight, dweight = g^T x, and dbias sums g's rows. */
void cuda_linear_backward(Device *device, const LinearCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Tensor x = call->x, weight = call->weight.values, out = call->finish.out;
    bool is_narrow = !device->exact;
    Parts parts = gpu_parts(out.rows);
    size_t part_cells = (size_t)parts.count * out.cols;
    Unfinishing undo = {call->finish, parts,
                        (Narrow *)gpu_scratch(gpu, AREA_GRADIENT,
                                              is_narrow ? count_cells(out) * sizeof(Narrow) : 0),
                        (float *)gpu_scratch(gpu, AREA_BIAS_PARTS, part_cells * sizeof(float))};
    LAUNCH_THREADS(gpu, unfinish_sums, part_cells, undo);
    gpu_add_parts(gpu, call->finish.bias.grad, undo.bias_parts, parts.count, out.cols);

    const void *g = is_narrow ? (const void *)undo.rounded : (const void *)out.grad;
    Multiplication of_input = {.a = g,
                               .b = operand(gpu, AREA_WEIGHT, weight, is_narrow && x.grad),
                               .out = x.grad,
                               .rows = x.rows,
                               .columns = x.cols,
                               .depth = weight.rows,
                               .is_narrow = is_narrow,
                               .adds = true};
    gpu_multiply(gpu, of_input);
    Multiplication of_weight = {.a = g,
                                .b = operand(gpu, AREA_INPUT, x, is_narrow && weight.grad),
                                .out = weight.grad,
                                .rows = weight.rows,
                                .columns = x.cols,
                                .depth = x.rows,
                                .a_transposed = true,
                                .is_narrow = is_narrow,
                                .adds = true};
    gpu_multiply(gpu, of_weight);
}
