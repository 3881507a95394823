/* The float product. Unlike a BLAS it mostly leaves its left operand in place, which pays at the
 * widths of speech models. Every sum keeps one order, whatever the rows and columns around it. */
#ifndef ASR_KERNELS_VECTOR_MULTIPLY_FLOATS_H
#define ASR_KERNELS_VECTOR_MULTIPLY_FLOATS_H

#include <sys/param.h>

#include "kernels/vector/basics.h"

/* A strip of the right operand stays in the first cache, and a tile of sums in registers. */
enum {
    SUM_ROWS = 6,
    STRIP_VECTORS = LANES == 4 ? 4 : 2,
    STRIP_COLUMNS = STRIP_VECTORS * LANES,
    STRIP_DEPTH = 192,
    GATHERED_ROWS = 24 * SUM_ROWS,
};

typedef float Strip[STRIP_DEPTH][STRIP_COLUMNS];
typedef float Four __attribute__((vector_size(16)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...)                                                                         \
    __builtin_shuffle(a, b, (int __attribute__((vector_size(16)))){__VA_ARGS__})
#endif

INLINE void transpose_four(const float *x, size_t stride, float *out)
{
    Four rows[4], pairs[4];
    UNROLL
    for (int i = 0; i < 4; i++) memcpy(&rows[i], x + i * stride, sizeof(Four));
    UNROLL
    for (int i = 0; i < 4; i += 2) {
        pairs[i] = SHUFFLE(rows[i], rows[i + 1], 0, 4, 1, 5);
        pairs[i + 1] = SHUFFLE(rows[i], rows[i + 1], 2, 6, 3, 7);
    }
    UNROLL
    for (int i = 0; i < 2; i++) {
        Four low = SHUFFLE(pairs[i], pairs[i + 2], 0, 1, 4, 5);
        Four high = SHUFFLE(pairs[i], pairs[i + 2], 2, 3, 6, 7);
        memcpy(out + 2 * i * STRIP_COLUMNS, &low, sizeof low);
        memcpy(out + (2 * i + 1) * STRIP_COLUMNS, &high, sizeof high);
    }
}

INLINE void fill_strip(View b, int depth, int columns, Strip strip)
{
    if (columns < STRIP_COLUMNS) memset(strip, 0, depth * sizeof *strip);
    if (!b.transposed) {
        for (int k = 0; k < depth; k++) {
            const float *row = view_from(b, k, 0).data;
            if (columns == STRIP_COLUMNS) {
                UNROLL
                for (int v = 0; v < STRIP_VECTORS; v++)
                    store(strip[k] + v * LANES, load(row + v * LANES));
            } else {
                memcpy(strip[k], row, columns * sizeof *row);
            }
        }
        return;
    }
    int whole_columns = columns / 4 * 4, whole_depth = depth / 4 * 4;
    for (int c = 0; c < whole_columns; c += 4) {
        const float *column = view_from(b, 0, c).data;
        for (int k = 0; k < whole_depth; k += 4) transpose_four(column + k, b.stride, &strip[k][c]);
    }
    for (int c = 0; c < columns; c++) {
        for (int k = c < whole_columns ? whole_depth : 0; k < depth; k++)
            strip[k][c] = *view_from(b, k, c).data;
    }
}

/* `part` has at most one strip. The counts are constants once everything is inlined. */
INLINE void sum_tile(const Product *part, const float *strip, int first_row, int rows, int vectors)
{
    Floats sums[SUM_ROWS][STRIP_VECTORS];
    UNROLL
    for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] = splat(0);
    const float *a = view_from(part->a, first_row, 0).data;
    size_t down = part->a.transposed ? 1 : part->a.stride;
    size_t along = part->a.transposed ? part->a.stride : 1;
    const float *end = strip + part->depth * STRIP_COLUMNS;
    for (; strip < end; strip += STRIP_COLUMNS, a += along) {
        UNROLL
        for (int r = 0; r < rows; r++) {
            Floats factor = splat(a[r * down]);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[r][v] = vector_fma(factor, load(strip + v * LANES), sums[r][v]);
        }
    }
    Floats scale = splat(part->scale);
    float *out = view_from(part->out, first_row, 0).data;
    int columns = part->columns, stride = part->out.stride;
    bool add = part->add;
    if (columns == vectors * LANES) {
        UNROLL
        for (int i = 0; i < rows * vectors; i++) {
            float *at = out + (size_t)(i / vectors) * stride + i % vectors * LANES;
            store(at, vector_fma(sums[i / vectors][i % vectors], scale, add ? load(at) : splat(0)));
        }
        return;
    }
    float spilled[SUM_ROWS][STRIP_COLUMNS];
    UNROLL
    for (int i = 0; i < rows * vectors; i++)
        store(spilled[i / vectors] + i % vectors * LANES, sums[i / vectors][i % vectors]);
    for (int r = 0; r < rows; r++, out += stride) {
        for (int c = 0; c < columns; c++)
            out[c] = __builtin_fmaf(spilled[r][c], part->scale, add ? out[c] : 0);
    }
}

INLINE void sum_tiles(const Product *part, const float *strip, int vectors)
{
    int row = 0;
    for (; row + SUM_ROWS <= part->rows; row += SUM_ROWS)
        sum_tile(part, strip, row, SUM_ROWS, vectors);
    if (row + 4 <= part->rows) {
        sum_tile(part, strip, row, 4, vectors);
        row += 4;
    }
    if (row + 2 <= part->rows) {
        sum_tile(part, strip, row, 2, vectors);
        row += 2;
    }
    if (row < part->rows) sum_tile(part, strip, row, 1, vectors);
}

/* For a depth of at most one strip. */
KERNEL void multiply_slice(const Product *slice)
{
    _Alignas(64) Strip strip;
    for (int column = 0; column < slice->columns; column += STRIP_COLUMNS) {
        Product part = *slice;
        part.out = view_from(part.out, 0, column);
        part.columns = MIN(STRIP_COLUMNS, slice->columns - column);
        fill_strip(view_from(part.b, 0, column), part.depth, part.columns, strip);
        if (part.columns > STRIP_COLUMNS / 2) {
            sum_tiles(&part, strip[0], STRIP_VECTORS);
        } else {
            sum_tiles(&part, strip[0], STRIP_VECTORS / 2);
        }
    }
}

/* With a stride of a large power of two, a slice falls into a few sets of the cache. */
KERNEL void multiply_gathered(const Product *slice)
{
    _Alignas(64) float gathered[(STRIP_DEPTH + LANES) * GATHERED_ROWS];
    bool transposed = slice->a.transposed;
    View copy = {gathered, transposed ? GATHERED_ROWS : STRIP_DEPTH + LANES, transposed};
    int each = roundup(howmany(slice->rows, howmany(slice->rows, GATHERED_ROWS)), SUM_ROWS);
    for (int row = 0; row < slice->rows; row += each) {
        Product part = *slice;
        part.a = copy;
        part.out = view_from(part.out, row, 0);
        part.rows = MIN(each, slice->rows - row);
        const float *from = view_from(slice->a, row, 0).data;
        int lines = transposed ? part.depth : part.rows,
            length = transposed ? part.rows : part.depth;
        for (int i = 0; i < lines; i++, from += slice->a.stride)
            memcpy(gathered + i * copy.stride, from, length * sizeof *from);
        multiply_slice(&part);
    }
}

KERNEL void multiply_floats(const Product *product)
{
    bool gathers = product->a.stride % 512 == 0 && product->rows > SUM_ROWS;
    int each = roundup(howmany(product->depth, howmany(product->depth, STRIP_DEPTH)), 4);
    for (int k = 0; k < product->depth; k += each) {
        Product slice = *product;
        slice.a = view_from(slice.a, 0, k);
        slice.b = view_from(slice.b, k, 0);
        slice.depth = MIN(each, product->depth - k);
        slice.add |= k > 0;
        (gathers ? multiply_gathered : multiply_slice)(&slice);
    }
}

#endif
