/* The int8 product, in tiles of up to TILE_ROWS rows by TILE_PANELS panels. A level defines those
 * two, and the two functions that are only declared here. */
#ifndef ASR_KERNELS_VECTOR_MULTIPLY_H
#define ASR_KERNELS_VECTOR_MULTIPLY_H

#include "kernels/vector/basics.h"

enum { PANEL_VECTORS = PANEL_COLUMNS / LANES, TILE_VECTORS = TILE_PANELS * PANEL_VECTORS };

typedef Ints Tile[TILE_ROWS][TILE_VECTORS];

/* One block of a tile. The counts are constants once everything is inlined. */
typedef struct {
    const RowBlock *rows;
    const char *panels;
    size_t row_blocks, panel_size;
    int row_count, vector_count;
} TileOperands;

/* Adds the products of the DEPTH_STEP values from `at`. */
INLINE void add_products(Tile sums, const TileOperands *operands, int at);

/* Adds what every row's sums start from, in a block of `count` values. */
INLINE void add_offsets(Ints start[TILE_VECTORS], const TileOperands *operands, int count);

INLINE const PanelBlock *tile_block(const TileOperands *operands, int vector)
{
    return (const PanelBlock *)(operands->panels + vector / PANEL_VECTORS * operands->panel_size);
}

/* Four values of each of LANES columns. */
INLINE Ints column_bytes(const TileOperands *operands, int vector, int at)
{
    Ints bytes;
    const char *values = (const char *)tile_block(operands, vector)->values;
    memcpy(&bytes, values + at * PANEL_COLUMNS + vector % PANEL_VECTORS * sizeof bytes,
           sizeof bytes);
    return bytes;
}

/* Four values of a row, in every lane. */
INLINE Ints row_bytes(const TileOperands *operands, int row, int at)
{
    int32_t bytes = 0;
    memcpy(&bytes, operands->rows[row * operands->row_blocks].values + at, sizeof bytes);
    return bytes + (Ints){0};
}

/* The factors of one side of a block. */
typedef struct {
    Floats scale, extra;
} Factors;

INLINE Factors row_factors(const RowBlock *row)
{
    return (Factors){splat(row->scale), splat(row->extra)};
}

INLINE Factors column_factors(const PanelBlock *block, int column)
{
    return (Factors){load(block->scale + column), load(block->extra + column)};
}

/* All of a product's rounding. However a level finds the sums, it adds them here, a block after
 * another, so its bits do not depend on the shape. */
INLINE void add_scaled(Ints sums, Factors row, Factors columns, bool first, float *out)
{
    Floats y = first ? row.extra * columns.extra : vector_fma(row.extra, columns.extra, load(out));
    store(out, vector_fma(to_floats(sums), row.scale * columns.scale, y));
}

INLINE void scale_sums(Tile sums, const TileOperands *operands, bool first, float *out,
                       size_t stride)
{
    UNROLL
    for (int r = 0; r < operands->row_count; r++) {
        Factors row = row_factors(&operands->rows[r * operands->row_blocks]);
        UNROLL
        for (int v = 0; v < operands->vector_count; v++) {
            Factors columns = column_factors(tile_block(operands, v), v % PANEL_VECTORS * LANES);
            add_scaled(sums[r][v], row, columns, first, out + r * stride + v * LANES);
        }
    }
}

/* A decoder step reads each panel once, and would otherwise wait for memory and then multiply. So
 * the tiles of one block share out the fetching of a later one. */
typedef struct {
    const char *next, *end; /* in its first panel */
    int lines;              /* for each DEPTH_STEP */
} Fetch;

INLINE Fetch plan_fetch(const char *panels, int panel_count, int depth, int block, int row_count)
{
    enum { BLOCKS_AHEAD = 2 };
    int blocks = block_count(depth), later = (block + BLOCKS_AHEAD) % blocks;
    size_t strips = (block + BLOCKS_AHEAD) / blocks;
    const char *first =
        (const char *)panel_block(panels + strips * panel_count * panel_size(depth), later);
    int size = (int)panel_size(block_depth(depth, later));
    int steps = howmany(block_depth(depth, block), DEPTH_STEP) * howmany(row_count, TILE_ROWS);
    return (Fetch){first, first + size, howmany(size / 64, steps)};
}

INLINE void fetch_some(const TileOperands *operands, Fetch *fetch)
{
    for (int i = 0; i < fetch->lines && fetch->next < fetch->end; i++, fetch->next += 64) {
        UNROLL
        for (int p = 0; p < operands->vector_count / PANEL_VECTORS; p++)
            __builtin_prefetch(fetch->next + p * operands->panel_size);
    }
}

INLINE void multiply_tile(TileOperands operands, int row_count, const Ints *start, int count,
                          bool first, Fetch *fetch, float *out, size_t stride)
{
    operands.row_count = row_count;
    Tile sums;
    UNROLL
    for (int r = 0; r < row_count; r++) {
        UNROLL
        for (int v = 0; v < operands.vector_count; v++) sums[r][v] = start[v];
    }
    for (int at = 0; at < count; at += DEPTH_STEP) {
        fetch_some(&operands, fetch);
        add_products(sums, &operands, at);
    }
    if (first) {
        scale_sums(sums, &operands, true, out, stride);
    } else {
        scale_sums(sums, &operands, false, out, stride);
    }
}

/* A block of the panels stays in the first-level cache while every row passes it. Each height of
 * tile is compiled separately, to keep its sums in registers. */
INLINE void multiply_strip(const RowBlock *rows, int row_count, const char *panels, int panel_count,
                           int depth, int first_block, float *out, size_t stride)
{
    _Static_assert(TILE_ROWS == 5, "the cases below cover the last tile");
    for (int b = first_block; b < block_count(depth); b++) {
        TileOperands operands = {rows + b,           (const char *)panel_block(panels, b),
                                 block_count(depth), panel_size(depth),
                                 TILE_ROWS,          panel_count * PANEL_VECTORS};
        Fetch fetch = plan_fetch(panels, panel_count, depth, b, row_count);
        int count = block_depth(depth, b), left = row_count;
        Ints start[TILE_VECTORS] = {0};
        add_offsets(start, &operands, count);
        float *target = out;
        for (; left > TILE_ROWS; left -= TILE_ROWS) {
            multiply_tile(operands, TILE_ROWS, start, count, b == 0, &fetch, target, stride);
            operands.rows += TILE_ROWS * operands.row_blocks;
            target += TILE_ROWS * stride;
        }
        if (left == 1) multiply_tile(operands, 1, start, count, b == 0, &fetch, target, stride);
        if (left == 2) multiply_tile(operands, 2, start, count, b == 0, &fetch, target, stride);
        if (left == 3) multiply_tile(operands, 3, start, count, b == 0, &fetch, target, stride);
        if (left == 4) multiply_tile(operands, 4, start, count, b == 0, &fetch, target, stride);
        if (left == 5) multiply_tile(operands, 5, start, count, b == 0, &fetch, target, stride);
    }
}

/* `out` already has the blocks before `first_block`. */
KERNEL void multiply_from(const RowBlock *rows, int row_count, const void *panels, int panel_count,
                          int depth, int first_block, float *out, size_t stride)
{
    for (int p = 0; p < panel_count;) {
        const char *panel = (const char *)panels + p * panel_size(depth);
        float *target = out + p * PANEL_COLUMNS;
        if (TILE_PANELS == 1 || p + TILE_PANELS <= panel_count) {
            multiply_strip(rows, row_count, panel, TILE_PANELS, depth, first_block, target, stride);
            p += TILE_PANELS;
        } else {
            multiply_strip(rows, row_count, panel, 1, depth, first_block, target, stride);
            p++;
        }
    }
}

KERNEL void multiply(const RowBlock *rows, int row_count, const void *panels, int panel_count,
                     int depth, float *out, size_t stride)
{
    multiply_from(rows, row_count, panels, panel_count, depth, 0, out, stride);
}

#endif
