#include <math.h>
#include <string.h>

#include "device/cpu/blas.h"
#include "device/cpu/cpu.h"

/* Runs the epilogue on a tile of sums while it is still in the cache. */
static void finish_tile(const Cpu *cpu, const LinearCall *call, View sums, int first_row, int rows,
                        int first_column, int columns)
{
    for (int r = 0; r < rows; r++) {
        const float *row = view_from(sums, r, 0).data;
        size_t at = (size_t)(first_row + r) * call->out.cols + first_column;
        Epilogue epilogue = {.bias = call->bias.data ? call->bias.data + first_column : NULL};
        if (call->before_activation.data) {
            cpu->kernels.finish(row, columns, epilogue, call->before_activation.data + at);
        }
        epilogue.activation = call->activation;
        epilogue.residual = call->residual.data ? call->residual.data + at : NULL;
        cpu->kernels.finish(row, columns, epilogue, call->out.data + at);
    }
}

/* ---- int8 ---- */

/* A task quantises its rows once, then takes a tile of columns at a time. */
enum { TASK_ROWS = 50, TILE_COLUMNS = 128, TASKS_PER_THREAD = 4 };

typedef struct {
    const LinearCall *call;
    int column_tasks, task_columns;
} PackedPlan;

static void run_packed_task(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const PackedPlan *plan = argument;
    const LinearCall *call = plan->call;
    int depth = call->x.cols, first_row = task / plan->column_tasks * TASK_ROWS;
    int rows = MIN(TASK_ROWS, call->x.rows - first_row);
    View sums = view_of(scratch, TILE_COLUMNS + PANEL_COLUMNS);
    RowBlock *quantized = (RowBlock *)view_from(sums, TASK_ROWS, 0).data;
    for (int r = 0; r < rows; r++) {
        cpu->kernels.quantize(tensor_row(call->x, first_row + r), depth,
                              quantized + r * block_count(depth));
    }
    int first = task % plan->column_tasks * plan->task_columns;
    int end = MIN(first + plan->task_columns, call->out.cols);
    for (; first < end; first += TILE_COLUMNS) {
        int columns = MIN(TILE_COLUMNS, end - first);
        cpu->kernels.multiply(quantized, rows,
                              (const char *)call->weight.packed + packed_size(first, depth),
                              howmany(columns, PANEL_COLUMNS), depth, sums.data, sums.stride);
        finish_tile(cpu, call, sums, first_row, rows, first, columns);
    }
}

/* The plan may follow the thread count, because an int8 sum is the same wherever it is done. */
static bool run_packed(Device *device, const LinearCall *call)
{
    size_t scratch = TASK_ROWS * ((TILE_COLUMNS + PANEL_COLUMNS) * sizeof(float) +
                                  block_count(call->x.cols) * sizeof(RowBlock));
    if (!cpu_reserve_scratch(device, scratch)) return false;
    int threads = ((Cpu *)device)->threads, row_tasks = howmany(call->x.rows, TASK_ROWS);
    int wanted = threads == 1 ? 1 : howmany(threads * TASKS_PER_THREAD, row_tasks);
    PackedPlan plan = {call,
                       .task_columns = roundup(howmany(call->out.cols, wanted), 4 * PANEL_COLUMNS)};
    plan.column_tasks = howmany(call->out.cols, plan.task_columns);
    cpu_run(device, run_packed_task, &plan, row_tasks * plan.column_tasks);
    return true;
}

/* ---- f32 ---- */

enum { FLOAT_TILE = 256 };

typedef struct {
    Product product;
    const LinearCall *finish; /* optional */
} FloatPlan;

static void run_float_task(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const FloatPlan *plan = argument;
    Product tile = plan->product;
    int across = howmany(tile.columns, FLOAT_TILE);
    int row = task / across * FLOAT_TILE, column = task % across * FLOAT_TILE;
    tile.rows = MIN(FLOAT_TILE, tile.rows - row);
    tile.columns = MIN(FLOAT_TILE, tile.columns - column);
    tile.a = view_from(tile.a, row, 0);
    tile.b = view_from(tile.b, 0, column);
    tile.out = view_from(tile.out, row, column);
    blas_multiply(&tile);
    if (plan->finish)
        finish_tile(cpu, plan->finish, tile.out, row, tile.rows, column, tile.columns);
}

static void run_float(Device *device, Product product, const LinearCall *finish)
{
    cpu_run(device, run_float_task, &(FloatPlan){product, finish},
            howmany(product.rows, FLOAT_TILE) * howmany(product.columns, FLOAT_TILE));
}

bool cpu_linear(Device *device, const LinearCall *call)
{
    if (call->weight.packed) return run_packed(device, call);
    Tensor x = call->x, out = call->out;
    run_float(device,
              (Product){view_of(x.data, x.cols),
                        view_transpose(view_of(call->weight.values.data, x.cols)),
                        view_of(out.data, out.cols), x.rows, out.cols, x.cols, 1, false},
              call);
    return true;
}

/* ---- Backward ---- */

enum { GRADIENT_COLUMNS = 64 };

/* GELU'(x) = Phi(x) + x phi(x) */
static float gelu_slope(float x)
{
    return 0.5f * erfcf(-x * (float)M_SQRT1_2) +
           x * expf(-0.5f * x * x) * (float)(M_2_SQRTPI * M_SQRT1_2 / 2);
}

static float *gradient_of_sums(const LinearCall *call)
{
    return call->activation == ACTIVATION_NONE ? call->out.grad : call->before_activation.data;
}

/* Tasks own columns, so that the bias's gradient is summed in one order. */
static void undo_epilogue(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const LinearCall *call = argument;
    int first = task * GRADIENT_COLUMNS, count = MIN(GRADIENT_COLUMNS, call->out.cols - first);
    for (int r = 0; r < call->out.rows; r++) {
        size_t at = (size_t)r * call->out.cols + first;
        const float *from_above = call->out.grad + at;
        float *gradient = gradient_of_sums(call) + at;
        for (int c = 0; c < count; c++) {
            if (call->residual.grad) call->residual.grad[at + c] += from_above[c];
            if (call->activation == ACTIVATION_GELU)
                gradient[c] = from_above[c] * gelu_slope(gradient[c]);
            if (call->bias.grad) call->bias.grad[first + c] += gradient[c];
        }
    }
}

/* With g the gradient of the sums: dx = g weight, and dweight = g^T x. */
void cpu_linear_backward(Device *device, const LinearCall *call)
{
    Tensor x = call->x, weight = call->weight.values;
    cpu_run(device, undo_epilogue, call, howmany(weight.rows, GRADIENT_COLUMNS));
    View g = view_of(gradient_of_sums(call), weight.rows);
    if (x.grad) {
        run_float(device,
                  (Product){g, view_of(weight.data, x.cols), view_of(x.grad, x.cols), x.rows,
                            x.cols, weight.rows, 1, true},
                  NULL);
    }
    if (weight.grad) {
        run_float(device,
                  (Product){view_transpose(g), view_of(x.data, x.cols),
                            view_of(weight.grad, x.cols), weight.rows, x.cols, x.rows, 1, true},
                  NULL);
    }
}
