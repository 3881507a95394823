/* add_products without VNNI. A level defines multiply_pairs (bytes to 16-bit sums of two products)
 * and widen_pairs (those to 32-bit sums of two). The packing keeps the 16-bit sums in range. */
#ifndef ASR_KERNELS_X86_PAIR_PRODUCTS_H
#define ASR_KERNELS_X86_PAIR_PRODUCTS_H

#include "kernels/vector/multiply.h"

typedef int16_t Shorts __attribute__((vector_size(LANES * 4)));

INLINE void add_offsets(Ints start[TILE_VECTORS], const TileOperands *operands, int count)
{
    (void)start, (void)operands, (void)count;
}

INLINE void add_products(Tile sums, const TileOperands *operands, int at)
{
    Shorts narrow[TILE_ROWS][TILE_VECTORS];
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
                Shorts products = (Shorts)multiply_pairs(row, columns[v]);
                if (i) products += narrow[r][v];
                KEEP_IN_REGISTER(products);
                narrow[r][v] = products;
            }
        }
    }
    UNROLL
    for (int r = 0; r < operands->row_count; r++) {
        UNROLL
        for (int v = 0; v < operands->vector_count; v++)
            sums[r][v] += widen_pairs((Ints)narrow[r][v]);
    }
}

#endif
