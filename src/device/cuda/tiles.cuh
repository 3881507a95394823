/* Products on the tensor cores between a warp's own 16 rows, in registers, and a tile of 64 that
 * its block shares. A head has up to 64 columns, in whole groups of 8. */
#ifndef ASR_DEVICE_CUDA_TILES_CUH
#define ASR_DEVICE_CUDA_TILES_CUH

#include "device/cuda/kernel.cuh"

enum { TILE = 64, WARP_ROWS = 16, GROUP = 8, GROUPS = TILE / GROUP, STEPS = TILE / WARP_ROWS };

/* The spare group puts the rows that a warp reads together in different banks. */
typedef struct {
    uint4 groups[TILE][GROUPS + 1];
} SharedTile;

/* One head of some rows. Those beyond `count` read as zeros. */
typedef struct {
    const Narrow *data;
    size_t stride;
    int count, size;
} HeadRows;

/* A lane's share of 16 rows of 64 columns, as warp_multiply wants it. */
typedef struct {
    uint32_t pairs[STEPS][4];
} OwnRows;

typedef struct {
    float cells[GROUPS][4];
} Sums;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_SUM(group, cell)                                                                      \
    UNROLL                                                                                         \
    for (int group = 0; group < GROUPS; group++) UNROLL                                            \
    for (int cell = 0; cell < 4; cell++)
/* NOLINTEND(bugprone-macro-parentheses) */

ON_GPU int sum_row(int cell)
{
    return lane() / 4 + cell / 2 * GROUP;
}

ON_GPU int sum_column(int group, int cell)
{
    return group * GROUP + lane() % 4 * 2 + cell % 2;
}

/* Over the four lanes that hold a row. */
ON_GPU float row_sum(float x)
{
    x += __shfl_xor_sync(ALL_LANES, x, 1);
    return x + __shfl_xor_sync(ALL_LANES, x, 2);
}

ON_GPU float row_max(float x)
{
    x = fmaxf(x, __shfl_xor_sync(ALL_LANES, x, 1));
    return fmaxf(x, __shfl_xor_sync(ALL_LANES, x, 2));
}

ON_GPU void load_tile(SharedTile *tile, HeadRows rows, int first)
{
    IN_BLOCK (i, 0, TILE * GROUPS) {
        int row = first + i / GROUPS, column = i % GROUPS * GROUP;
        uint4 group = {0, 0, 0, 0};
        if (row < rows.count && column < rows.size)
            group = *(const uint4 *)(rows.data + row * rows.stride + column);
        tile->groups[i / GROUPS][i % GROUPS] = group;
    }
}

ON_GPU OwnRows load_own_rows(HeadRows rows, int first)
{
    OwnRows own;
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            int row = first + lane() / 4 + i % 2 * GROUP, column = sum_column(2 * step + i / 2, 0);
            own.pairs[step][i] = row < rows.count && column < rows.size
                                     ? *(const uint32_t *)(rows.data + row * rows.stride + column)
                                     : 0;
        }
    }
    return own;
}

ON_GPU Sums no_sums(void)
{
    Sums sums;
    EACH_SUM (group, cell) sums.cells[group][cell] = 0;
    return sums;
}

/* own tile^T, whose columns are the tile's rows. Those from `count` on are left at zero. */
ON_GPU Sums multiply_across(const OwnRows *own, const SharedTile *tile, int count, int size)
{
    Sums sums = no_sums();
    UNROLL
    for (int group = 0; group < GROUPS; group++) {
        const uint32_t *pairs = (const uint32_t *)tile->groups[group * GROUP + lane() / 4];
        UNROLL
        for (int step = 0; step < STEPS; step++) {
            if (group * GROUP >= count || step * WARP_ROWS >= size) continue;
            int at = step * GROUP + lane() % 4;
            warp_multiply(sums.cells[group], own->pairs[step], pairs[at], pairs[at + 4]);
        }
    }
    return sums;
}

ON_GPU uint32_t pair_down(const SharedTile *tile, int row, int column)
{
    return ((const Narrow *)tile->groups[row])[column] |
           (uint32_t)((const Narrow *)tile->groups[row + 1])[column] << 16;
}

/* Adds weights tile to `out`. Two groups of sums lie in a lane just as one step of rows does. */
ON_GPU void multiply_along(Sums *out, const Sums *weights, const SharedTile *tile, int count,
                           int size)
{
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        const float *left = weights->cells[2 * step], *right = weights->cells[2 * step + 1];
        uint32_t pairs[] = {narrow_pair(left[0], left[1]), narrow_pair(left[2], left[3]),
                            narrow_pair(right[0], right[1]), narrow_pair(right[2], right[3])};
        UNROLL
        for (int group = 0; group < GROUPS; group++) {
            if (step * WARP_ROWS >= count || group * GROUP >= size) continue;
            int row = sum_column(2 * step, 0), column = group * GROUP + lane() / 4;
            warp_multiply(out->cells[group], pairs, pair_down(tile, row, column),
                          pair_down(tile, row + GROUP, column));
        }
    }
}

#endif
