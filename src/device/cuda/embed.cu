/* Rows of a table, and rotary positions. */
#include <stdlib.h>

#include "device/cuda/kernel.cuh"

KERNEL(embed_cells, EmbedCall)
{
    size_t cols = call.out.cols;
    BY_THREAD (i, cell_count(call.out)) {
        size_t at = call.indices[i / cols] * cols + i % cols;
        float value =
            call.table.packed ? element(call.table.packed, true, at) : call.table.values.data[at];
        call.out.data[i] = call.addend.data ? value + call.addend.data[i] : value;
    }
}

void cuda_embed(Device *device, const EmbedCall *call)
{
    Gpu *gpu = (Gpu *)device;
    EmbedCall staged = *call;
    staged.indices =
        (const int32_t *)gpu_stage(gpu, call->indices, call->out.rows * sizeof(int32_t));
    LAUNCH_THREADS(gpu, embed_cells, count_cells(call->out), staged);
}

typedef struct {
    int32_t index, row;
} Lookup;

typedef struct {
    Tensor out;
    float *of_table, *of_addend;
    const Lookup *lookups; /* sorted, so that the first of an index can sum the others */
} Scattering;

KERNEL(scatter_cells, Scattering)
{
    size_t rows = call.out.rows, cols = call.out.cols;
    BY_THREAD (i, rows * cols) {
        if (call.of_addend) call.of_addend[i] += call.out.grad[i];
        size_t place = i / cols;
        int32_t index = call.lookups[place].index;
        if (!call.of_table || (place && call.lookups[place - 1].index == index)) continue;
        float sum = 0;
        for (; place < rows && call.lookups[place].index == index; place++)
            sum += call.out.grad[call.lookups[place].row * cols + i % cols];
        call.of_table[index * cols + i % cols] += sum;
    }
}

static int compare_lookups(const void *first, const void *second)
{
    const Lookup *a = (const Lookup *)first, *b = (const Lookup *)second;
    return a->index != b->index ? a->index - b->index : a->row - b->row;
}

void cuda_embed_backward(Device *device, const EmbedCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Staged room = gpu_stage_room(gpu, call->out.rows * sizeof(Lookup));
    Lookup *lookups = (Lookup *)room.host;
    if (!lookups) return;
    for (int row = 0; row < call->out.rows; row++) {
        lookups[row].index = call->indices[row];
        lookups[row].row = row;
    }
    qsort(lookups, call->out.rows, sizeof *lookups, compare_lookups);
    Scattering scattering = {call->out, call->table.values.grad, call->addend.grad,
                             (const Lookup *)room.twin};
    LAUNCH_THREADS(gpu, scatter_cells, count_cells(call->out), scattering);
}

/* Cell i of x, turned one way or the other. */
ON_GPU float turned(const RotateCall *call, const float *x, size_t i, float direction)
{
    int half = call->angles.cols / 2, place = (int)(i % call->x.cols) % (2 * half);
    const float *sine = call->angles.data + i / call->x.cols * call->angles.cols + place % half;
    float partner = place < half ? -x[i + half] : x[i - half];
    return x[i] * sine[half] + partner * direction * sine[0];
}

KERNEL(rotate_cells, RotateCall)
{
    BY_THREAD (i, cell_count(call.x)) call.out.data[i] = turned(&call, call.x.data, i, 1);
}

/* A rotation's transpose is its inverse. */
KERNEL(rotate_cells_back, RotateCall)
{
    BY_THREAD (i, cell_count(call.x)) call.x.grad[i] += turned(&call, call.out.grad, i, -1);
}

void cuda_rotate(Device *device, const RotateCall *call)
{
    LAUNCH_THREADS((Gpu *)device, rotate_cells, count_cells(call->x), *call);
}

void cuda_rotate_backward(Device *device, const RotateCall *call)
{
    LAUNCH_THREADS((Gpu *)device, rotate_cells_back, count_cells(call->x), *call);
}
