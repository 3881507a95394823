/* Sums of gradients, and the optimiser. */
#include "device/cuda/kernel.cuh"

enum { MOST_PARTS = 256, FEWEST_PART_ROWS = 16 };

Parts gpu_parts(int rows)
{
    int each = MAX(howmany(rows, MOST_PARTS), (int)FEWEST_PART_ROWS);
    Parts parts = {howmany(rows, each), each};
    return parts;
}

typedef struct {
    float *out;
    const float *parts;
    int count, columns;
} PartSum;

KERNEL(add_parts, PartSum)
{
    BY_THREAD (column, (size_t)call.columns) {
        float sum = 0;
        for (size_t part = 0; part < (size_t)call.count; part++)
            sum += call.parts[part * call.columns + column];
        call.out[column] += sum;
    }
}

void gpu_add_parts(Gpu *gpu, float *out, const float *parts, int count, int columns)
{
    PartSum sum = {out, parts, count, columns};
    if (out) LAUNCH_THREADS(gpu, add_parts, columns, sum);
}

typedef struct {
    const float *values;
    size_t count;
    double *sums; /* of each block */
} GpuSquares;

KERNEL(sum_squares, GpuSquares)
{
    __shared__ double sums[BLOCK_THREADS];
    double sum = 0;
    BY_THREAD (i, call.count) sum += (double)call.values[i] * call.values[i];
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x) return;
    for (int i = 1; i < BLOCK_THREADS; i++) sum += sums[i];
    call.sums[blockIdx.x] = sum;
}

/* The grid depends on the count alone, so that ranks with unlike GPUs clip alike. */
double cuda_sum_of_squares(Device *device, const float *values, size_t count)
{
    enum { BLOCK_VALUES = 32 * BLOCK_THREADS };
    Gpu *gpu = (Gpu *)device;
    size_t blocks = MIN(howmany(count, BLOCK_VALUES), (size_t)MOST_SQUARE_SUMS);
    GpuSquares squares = {values, count, gpu->square_sums};
    LAUNCH(gpu, sum_squares, blocks, BLOCK_THREADS, squares);
    double sums[MOST_SQUARE_SUMS], sum = 0;
    if (!gpu_fetch(gpu, sums, gpu->square_sums, blocks * sizeof *sums)) return NAN;
    for (size_t i = 0; i < blocks; i++) sum += sums[i];
    return sum;
}

KERNEL(update_values, AdamCall)
{
    AdamState state = call.state;
    BY_THREAD (i, state.count) {
        float g = state.gradients[i] * call.gradient_scale;
        float first = call.beta1 * state.first_moments[i] + (1 - call.beta1) * g;
        float second = call.beta2 * state.second_moments[i] + (1 - call.beta2) * g * g;
        state.values[i] =
            state.values[i] * call.shrink -
            call.step * first / (sqrtf(second) * call.second_correction + call.epsilon);
        state.first_moments[i] = first;
        state.second_moments[i] = second;
        state.gradients[i] = 0;
    }
}

void cuda_adam(Device *device, const AdamCall *call)
{
    LAUNCH_THREADS((Gpu *)device, update_values, call->state.count, *call);
}
