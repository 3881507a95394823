/* add_products with a dot product by lane. A level defines load_row and add_dots. */
#ifndef ASR_KERNELS_ARM_LANE_PRODUCTS_H
#define ASR_KERNELS_ARM_LANE_PRODUCTS_H

#include "kernels/vector/multiply.h"

INLINE void add_products(Tile sums, const TileOperands *operands, int at)
{
    int8x16_t rows[TILE_ROWS];
    UNROLL
    for (int r = 0; r < operands->row_count; r++)
        rows[r] = load_row(operands->rows[r * operands->row_blocks].values + at);
    UNROLL
    for (int lane = 0; lane < 4; lane++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            int8x16_t columns = (int8x16_t)column_bytes(operands, v, at + 4 * lane);
            UNROLL
            for (int r = 0; r < operands->row_count; r++) {
                sums[r][v] = add_dots(sums[r][v], columns, rows[r], lane);
            }
        }
        /* Otherwise gcc loads every column first, and the sums no longer fit in registers. */
        __asm__ volatile("");
    }
}

#endif
