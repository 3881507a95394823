#include "device/cpu/packed_linear.h"

/* Runs the epilogue on a tile of sums while it is still in the cache. */
static void finish_tile(const Cpu *cpu, const LinearCall *call, View sums, int first_row, int rows,
                        int first_column, int columns)
{
    for (int r = 0; r < rows; r++) {
        cpu_finish(&cpu->kernels, &call->finish, view_from(sums, r, 0).data, first_row + r,
                   first_column, columns);
    }
}

enum { FLOAT_TILE = 256 };

/* A product in tiles of nearly equal size. */
typedef struct {
    Product product;
    int tile_rows, tile_columns, count;
} Tiling;

/* With `paired` there is an even number of tiles down it, so that two threads finish together. */
static Tiling tiling_of(Product product, bool paired)
{
    if (!product.out.data || !product.rows) return (Tiling){0};
    int down = howmany(product.rows, FLOAT_TILE), across = howmany(product.columns, FLOAT_TILE);
    if (paired && product.rows >= ROWS_PER_TASK) down += down % 2;
    Tiling tiling = {product, roundup(howmany(product.rows, down), 6),
                     roundup(howmany(product.columns, across), 16), 0};
    tiling.count =
        howmany(product.rows, tiling.tile_rows) * howmany(product.columns, tiling.tile_columns);
    return tiling;
}

typedef struct {
    Product product;
    int row, column;
} ProductTile;

static ProductTile multiply_tile(const Cpu *cpu, const Tiling *tiling, int index)
{
    Product part = tiling->product;
    int across = howmany(part.columns, tiling->tile_columns);
    int row = index / across * tiling->tile_rows, column = index % across * tiling->tile_columns;
    part.rows = MIN(tiling->tile_rows, part.rows - row);
    part.columns = MIN(tiling->tile_columns, part.columns - column);
    part.a = view_from(part.a, row, 0);
    part.b = view_from(part.b, 0, column);
    part.out = view_from(part.out, row, column);
    cpu->kernels.multiply_floats(&part);
    return (ProductTile){part, row, column};
}

typedef struct {
    const LinearCall *call;
    Tiling tiling;
} FloatPlan;

static void run_float_task(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const FloatPlan *plan = argument;
    ProductTile tile = multiply_tile(cpu, &plan->tiling, task);
    finish_tile(cpu, plan->call, tile.product.out, tile.row, tile.product.rows, tile.column,
                tile.product.columns);
}

bool cpu_linear(Device *device, const LinearCall *call)
{
    if (call->weight.packed) return packed_linear(device, call);
    if (coarse_pays(call)) return coarse_linear(device, call);
    Tensor x = call->x, out = call->finish.out;
    Product product = {view_of(x.data, x.cols),
                       view_transpose(view_of(call->weight.values.data, x.cols)),
                       view_of(out.data, out.cols),
                       x.rows,
                       out.cols,
                       x.cols,
                       1,
                       false};
    FloatPlan plan = {call, tiling_of(product, true)};
    cpu_run(device, run_float_task, &plan, plan.tiling.count);
    return true;
}

/* ---- Backward ---- */

static void undo_epilogue(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const Finish *finish = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, finish->out.rows); r++)
        cpu_finish_backward(&cpu->kernels, finish, r);
}

typedef struct {
    const Finish *finish;
    Tiling weight, input;
} BackwardPlan;

/* One loop holds all three gradients, the longest tasks first, since a small weight is one tile. */
static void run_backward_task(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const BackwardPlan *plan = argument;
    if (task < plan->weight.count) {
        multiply_tile(cpu, &plan->weight, task);
    } else if (task < plan->weight.count + plan->input.count) {
        multiply_tile(cpu, &plan->input, task - plan->weight.count);
    } else {
        Tensor out = plan->finish->out;
        for (int r = 0; r < out.rows; r++)
            add_floats(plan->finish->bias.grad, tensor_grad_row(out, r), out.cols);
    }
}

/* With g the gradient of the sums: dx = g weight, dweight = g^T x, and dbias sums g's rows. */
void cpu_linear_backward(Device *device, const LinearCall *call)
{
    Tensor x = call->x, weight = call->weight.values;
    cpu_run(device, undo_epilogue, &call->finish, howmany(x.rows, ROWS_PER_TASK));
    View g = view_of(call->finish.out.grad, weight.rows);
    Product of_weight = {view_transpose(g),
                         view_of(x.data, x.cols),
                         view_of(weight.grad, x.cols),
                         weight.rows,
                         x.cols,
                         x.rows,
                         1,
                         true};
    Product of_input = {
        g,   view_of(weight.data, x.cols), view_of(x.grad, x.cols), x.rows, x.cols, weight.rows, 1,
        true};
    BackwardPlan plan = {&call->finish, tiling_of(of_weight, false), tiling_of(of_input, true)};
    if (call->weight.packed) {
        packed_linear_backward(device, call);
        plan.weight.count = plan.input.count = 0;
    } else if (coarse_pays(call)) {
        coarse_linear_backward(device, call);
        plan.weight.count = plan.input.count = 0;
    }
    cpu_run(device, run_backward_task, &plan,
            plan.weight.count + plan.input.count + (call->finish.bias.grad != NULL));
}
