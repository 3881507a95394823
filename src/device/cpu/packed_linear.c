#include "device/cpu/packed_linear.h"

#include "base/pages.h"

/* A task quantises its rows, unless its worker just has, then takes a tile of columns at a time. */
enum { TASK_ROWS = 50, TILE_COLUMNS = 512, TASKS_PER_THREAD = 4, PANELS_PER_TASK = 4 };

/* The sums are a[rows][depth] times the panels. */
typedef struct {
    View a;
    int depth;
    const char *panels;
    const Finish *finish;
    int column_tasks, task_columns;
} PackedPlan;

/* `spare` has room for a block of every row. */
static void quantize_rows(const Kernels *kernels, View a, int rows, int depth, float *spare,
                          RowBlock *out)
{
    int blocks = block_count(depth);
    for (int r = 0; !a.transposed && r < rows; r++)
        kernels->quantize(view_from(a, r, 0).data, depth, out + r * blocks);
    for (int b = 0; a.transposed && b < blocks; b++) {
        int count = block_depth(depth, b);
        for (int i = 0; i < count; i++) {
            const float *column = view_from(a, 0, b * BLOCK_DEPTH + i).data;
            if (b + 1 < blocks && i < block_depth(depth, b + 1))
                fetch_rows(view_of(view_from(a, 0, (b + 1) * BLOCK_DEPTH + i).data, 0), 1, rows);
            for (int r = 0; r < rows; r++) spare[r * BLOCK_DEPTH + i] = column[r];
        }
        for (int r = 0; r < rows; r++)
            kernels->quantize(spare + r * BLOCK_DEPTH, count, out + r * blocks + b);
    }
}

static void run_task(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const PackedPlan *plan = argument;
    Tensor out = plan->finish->out;
    int first_row = task / plan->column_tasks * TASK_ROWS,
        rows = MIN(TASK_ROWS, out.rows - first_row);
    View sums = view_of(scratch, TILE_COLUMNS + PANEL_COLUMNS);
    RowBlock *quantized = (RowBlock *)view_from(sums, TASK_ROWS, 0).data;
    HeldRows *held = cpu_held_rows(cpu, scratch);
    if (held->product != cpu->products || held->first != first_row)
        quantize_rows(&cpu->kernels, view_from(plan->a, first_row, 0), rows, plan->depth, sums.data,
                      quantized);
    *held = (HeldRows){cpu->products, first_row};
    int first = task % plan->column_tasks * plan->task_columns;
    int end = MIN(first + plan->task_columns, out.cols);
    for (; first < end; first += TILE_COLUMNS) {
        int columns = MIN(TILE_COLUMNS, end - first);
        cpu->kernels.multiply(quantized, rows, plan->panels + packed_size(first, plan->depth),
                              howmany(columns, PANEL_COLUMNS), plan->depth, sums.data, sums.stride);
        for (int r = 0; r < rows; r++)
            cpu_finish(&cpu->kernels, plan->finish, view_from(sums, r, 0).data, first_row + r,
                       first, columns);
    }
}

static bool reserve_tasks(Device *device, int depth)
{
    return cpu_reserve_scratch(device, TASK_ROWS * ((TILE_COLUMNS + PANEL_COLUMNS) * sizeof(float) +
                                                    block_count(depth) * sizeof(RowBlock)));
}

/* The plan may follow the thread count, because an int8 sum is the same wherever it is done. */
static void multiply(Device *device, View a, int depth, const void *panels, const Finish *finish)
{
    int threads = ((Cpu *)device)->threads, row_tasks = howmany(finish->out.rows, TASK_ROWS);
    int wanted = threads == 1 ? 1 : howmany(threads * TASKS_PER_THREAD, row_tasks);
    PackedPlan plan = {a, depth, panels, finish,
                       .task_columns =
                           roundup(howmany(finish->out.cols, wanted), 4 * PANEL_COLUMNS)};
    plan.column_tasks = howmany(finish->out.cols, plan.task_columns);
    ((Cpu *)device)->products++;
    cpu_run(device, run_task, &plan, row_tasks * plan.column_tasks);
}

bool packed_linear(Device *device, const LinearCall *call)
{
    if (!reserve_tasks(device, MAX(call->x.cols, call->x.grad ? call->finish.out.cols : 0)))
        return false;
    multiply(device, view_of(call->x.data, call->x.cols), call->x.cols, call->weight.packed,
             &call->finish);
    return true;
}

/* ---- In training ---- */

void packed_linear_backward(Device *device, const LinearCall *call)
{
    Tensor above = call->finish.out, gradient = {call->x.grad, NULL, call->x.rows, call->x.cols};
    if (gradient.data)
        multiply(device, view_of(above.grad, above.cols), above.cols, call->weight.packed_transpose,
                 &(Finish){gradient, .residual = gradient});
}

bool coarse_pays(const LinearCall *call)
{
    return call->coarse && call->x.rows >= TASK_ROWS &&
           MIN(call->x.cols, call->finish.out.cols) >= BLOCK_DEPTH;
}

/* A task is some panels' worth of one block of the depth, so that it reads long runs either way. */
static void pack_part(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const PanelSource *whole = argument;
    int blocks = block_count(whole->depth), block = task % blocks,
        first = task / blocks * PANELS_PER_TASK * PANEL_COLUMNS;
    for (int column = first; column < MIN(first + PANELS_PER_TASK * PANEL_COLUMNS, whole->columns);
         column += PANEL_COLUMNS) {
        PanelSource part = *whole;
        part.data += column * whole->column_stride + block * BLOCK_DEPTH * whole->depth_stride;
        part.columns = MIN(PANEL_COLUMNS, whole->columns - column);
        part.depth = block_depth(whole->depth, block);
        cpu->kernels.pack(&part,
                          panel_block(cpu->panels + packed_size(column, whole->depth), block));
    }
}

/* The sums are a[rows][depth] b[depth][columns]. */
static void pack_and_multiply(Device *device, View a, View b, int depth, const Finish *finish)
{
    size_t stride = (size_t)b.stride;
    PanelSource whole = {
        b.data, b.transposed ? stride : 1, b.transposed ? 1 : stride, finish->out.cols, depth,
        false};
    cpu_run(device, pack_part, &whole,
            howmany(whole.columns, PANELS_PER_TASK * PANEL_COLUMNS) * block_count(depth));
    multiply(device, a, depth, ((Cpu *)device)->panels, finish);
}

static bool reserve_panels(Cpu *cpu, size_t size)
{
    if (size <= cpu->panels_size) return true;
    char *panels = pages_reserve(size, PAGES_DENSE);
    if (!panels) return false;
    pages_release(cpu->panels, cpu->panels_size);
    cpu->panels = panels;
    cpu->panels_size = size;
    return true;
}

bool coarse_linear(Device *device, const LinearCall *call)
{
    int rows = call->x.rows, inputs = call->x.cols, outputs = call->finish.out.cols;
    int deepest = MAX(rows, outputs);
    if (!reserve_tasks(device, MAX(inputs, deepest)) ||
        !reserve_panels((Cpu *)device,
                        MAX(packed_size(outputs, inputs), packed_size(inputs, deepest))))
        return false;
    pack_and_multiply(device, view_of(call->x.data, inputs),
                      view_transpose(view_of(call->weight.values.data, inputs)), inputs,
                      &call->finish);
    return true;
}

static void add_to_gradient(Device *device, Tensor tensor, View a, View b, int depth)
{
    Tensor gradient = {tensor.grad, NULL, tensor.rows, tensor.cols};
    if (tensor.grad)
        pack_and_multiply(device, a, b, depth, &(Finish){gradient, .residual = gradient});
}

void coarse_linear_backward(Device *device, const LinearCall *call)
{
    Tensor x = call->x, weight = call->weight.values;
    View above = view_of(call->finish.out.grad, weight.rows);
    add_to_gradient(device, x, above, view_of(weight.data, x.cols), weight.rows);
    add_to_gradient(device, weight, view_transpose(above), view_of(x.data, x.cols), x.rows);
}
