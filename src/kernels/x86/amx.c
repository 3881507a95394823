/* The int8 product on Intel's matrix unit, in VNNI's order: a strip of panels, a block of it, and
 * the rows in groups. VNNI takes whatever does not fit or would not gain, with the same bits. */
#include "kernels/levels.h"

#ifdef HAVE_X86_LEVELS
#include "kernels/x86/matrix_registers.h"
#include "kernels/x86/vnni16.h"

/* A product takes half a block. The registers below these hold the sums of each panel. */
enum { HALF = MATRIX_ROW_BYTES, LOW_ROWS = TILE_PANELS, HIGH_ROWS, LOW_COLUMNS, HIGH_COLUMNS };
_Static_assert(BLOCK_DEPTH == 2 * HALF && HIGH_COLUMNS == MATRIX_COUNT - 1, "see multiply_group");

/* In rows times depth, of which VNNI does 7 a cycle for one panel. A group's turn with a panel is
 * reckoned at up to 100 cycles however small it is, and a call at 600 more for the configuration
 * and for filling the pipeline. These are estimates, so both limits leave a margin. */
enum { LEAST_TURN = 1024, LEAST_CALL = 24 * 1024 };

/* Where some rows meet one block of a strip. */
typedef struct {
    const RowBlock *rows;
    const char *panels;
    float *out;
    int skipped, height; /* the first rows may belong to the group before */
    bool first, both_halves;
} RowGroup;

typedef struct {
    size_t row_blocks, panel_size, stride;
    /* The part of each panel's next block that this group fetches. */
    const char *ahead;
    int ahead_bytes;
} StripLayout;

typedef Ints PanelSums[MATRIX_ROWS];

INLINE const PanelBlock *group_block(const RowGroup *group, const StripLayout *layout, int panel)
{
    return (const PanelBlock *)(group->panels + panel * layout->panel_size);
}

INLINE void scale_rows(const RowGroup *group, const StripLayout *layout, int panel,
                       const PanelSums sums, bool first)
{
    Factors columns = column_factors(group_block(group, layout, panel), 0);
    for (int r = group->skipped; r < group->height; r++) {
        add_scaled(sums[r], row_factors(group->rows + r * layout->row_blocks), columns, first,
                   group->out + r * layout->stride + panel * PANEL_COLUMNS);
    }
}

INLINE void scale_panel(const RowGroup *group, const StripLayout *layout, int panel,
                        const PanelSums sums)
{
    if (group->first) {
        scale_rows(group, layout, panel, sums, true);
    } else {
        scale_rows(group, layout, panel, sums, false);
    }
}

INLINE void fetch_panel(const StripLayout *layout, int panel)
{
    for (int line = 0; line < layout->ahead_bytes; line += 64)
        __builtin_prefetch(layout->ahead + panel * layout->panel_size + line);
}

/* Scaling takes as long as the products, so each turn starts one panel's products and scales what
 * the group before left for that panel. Sums are stored a turn late, when they are ready. */
INLINE void multiply_group(const RowGroup *group, const RowGroup *before, const StripLayout *layout,
                           PanelSums sums[TILE_PANELS])
{
    size_t row_stride = layout->row_blocks * sizeof(RowBlock);
    MATRIX_LOAD(LOW_ROWS, &group->rows->values[0], row_stride);
    if (group->both_halves) MATRIX_LOAD(HIGH_ROWS, &group->rows->values[HALF], row_stride);
#define TAKE_TURN(panel, last_panel)                                                               \
    do {                                                                                           \
        const PanelBlock *block = group_block(group, layout, panel);                               \
        MATRIX_CLEAR(panel);                                                                       \
        MATRIX_LOAD(LOW_COLUMNS, &block->values[0], MATRIX_ROW_BYTES);                             \
        MATRIX_ADD_PRODUCT(panel, LOW_ROWS, LOW_COLUMNS);                                          \
        if (group->both_halves) {                                                                  \
            MATRIX_LOAD(HIGH_COLUMNS, &block->values[HALF / 4], MATRIX_ROW_BYTES);                 \
            MATRIX_ADD_PRODUCT(panel, HIGH_ROWS, HIGH_COLUMNS);                                    \
        }                                                                                          \
        fetch_panel(layout, panel);                                                                \
        scale_panel(before, layout, panel, sums[panel]);                                           \
        MATRIX_STORE(last_panel, &sums[last_panel], sizeof(Ints));                                 \
    } while (0)
    TAKE_TURN(0, 3);
    TAKE_TURN(1, 0);
    TAKE_TURN(2, 1);
    TAKE_TURN(3, 2);
#undef TAKE_TURN
}

static void configure(int height)
{
    MatrixShapes shapes = {.palette = 1};
    for (int i = 0; i < MATRIX_COUNT; i++) {
        shapes.row_bytes[i] = MATRIX_ROW_BYTES;
        shapes.rows[i] = (uint8_t)(i < LOW_COLUMNS ? height : MATRIX_ROWS);
    }
    matrices_configure(&shapes);
}

/* One configuration serves all groups, so they are equally high, and the last overlaps. */
static int group_height(int row_count)
{
    return howmany(row_count, howmany(row_count, MATRIX_ROWS));
}

/* The first `blocks` blocks of whole strips. */
KERNEL void multiply_strips(const RowBlock *rows, int row_count, const char *panels,
                            int panel_count, int depth, int blocks, float *out, size_t stride)
{
    int height = group_height(row_count);
    int block_lines = (int)panel_size(block_depth(depth, 0)) / 64;
    StripLayout layout = {block_count(depth), panel_size(depth), stride,
                          .ahead_bytes = 64 * howmany(block_lines, howmany(row_count, height))};
    _Alignas(64) PanelSums sums[TILE_PANELS];
    RowGroup before = {.panels = panels}; /* has no rows */
    configure(height);
    for (int p = 0; p < panel_count; p += TILE_PANELS) {
        const char *strip = panels + p * layout.panel_size;
        for (int b = 0; b < blocks; b++) {
            layout.ahead = b + 1 < blocks ? (const char *)panel_block(strip, b + 1)
                                          : strip + TILE_PANELS * layout.panel_size;
            for (int r = 0; r < row_count; r += height) {
                int top = MIN(r, row_count - height);
                RowGroup group = {.rows = rows + top * layout.row_blocks + b,
                                  .panels = (const char *)panel_block(strip, b),
                                  .out = out + top * stride + p * PANEL_COLUMNS,
                                  .skipped = r - top,
                                  .height = height,
                                  .first = b == 0,
                                  .both_halves = block_depth(depth, b) > HALF};
                multiply_group(&group, &before, &layout, sums);
                before = group;
                layout.ahead += layout.ahead_bytes;
            }
        }
    }
    MATRIX_STORE(TILE_PANELS - 1, &sums[TILE_PANELS - 1], sizeof(Ints));
    for (int p = 0; p < TILE_PANELS; p++) scale_panel(&before, &layout, p, sums[p]);
    matrices_release();
}

/* A last block that is stored short of a whole half would be read past its end. */
static int fitting_blocks(int depth)
{
    return block_count(depth) - (roundup(depth, DEPTH_STEP) % HALF != 0);
}

static bool matrices_pay(int row_count, int panel_count, int depth)
{
    return (int64_t)row_count * panel_count * depth >= LEAST_CALL &&
           group_height(row_count) * block_depth(depth, 0) >= LEAST_TURN;
}

KERNEL void multiply_matrices(const RowBlock *rows, int row_count, const void *panels,
                              int panel_count, int depth, float *out, size_t stride)
{
    int blocks = fitting_blocks(depth), taken = panel_count - panel_count % TILE_PANELS;
    int taken_depth = MIN(roundup(depth, DEPTH_STEP), blocks * BLOCK_DEPTH);
    if (!matrices_pay(row_count, taken, taken_depth)) {
        multiply(rows, row_count, panels, panel_count, depth, out, stride);
        return;
    }
    multiply_strips(rows, row_count, panels, taken, depth, blocks, out, stride);
    if (blocks < block_count(depth))
        multiply_from(rows, row_count, panels, taken, depth, blocks, out, stride);
    multiply(rows, row_count, (const char *)panels + taken * panel_size(depth), panel_count - taken,
             depth, out + taken * PANEL_COLUMNS, stride);
}

static bool supported(void)
{
    return has_vnni16() && matrices_request();
}

static void install(Kernels *kernels)
{
    kernels->multiply = multiply_matrices;
}

const KernelLevel amx_level = {"amx", supported, install};
#endif
