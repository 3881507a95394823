/* add_products with VNNI. A level defines add_dots. */
#ifndef ASR_KERNELS_X86_DOT_PRODUCTS_H
#define ASR_KERNELS_X86_DOT_PRODUCTS_H

#include "kernels/vector/multiply.h"

INLINE void add_offsets(Ints start[TILE_VECTORS], const TileOperands *operands, int count)
{
    (void)start, (void)operands, (void)count;
}

INLINE void add_products(Tile sums, const TileOperands *operands, int at)
{
    UNROLL
    for (int i = 0; i < DEPTH_STEP; i += 4) {
        Ints columns[TILE_VECTORS];
        UNROLL
        for (int v = 0; v < operands->vector_count; v++)
            columns[v] = column_bytes(operands, v, at + i);
        UNROLL
        for (int r = 0; r < operands->row_count; r++) {
            Ints row = row_bytes(operands, r, at + i);
            UNROLL
            for (int v = 0; v < operands->vector_count; v++) {
                Ints sum = add_dots(sums[r][v], row, columns[v]);
                KEEP_IN_REGISTER(sum);
                sums[r][v] = sum;
            }
        }
    }
}

#endif
