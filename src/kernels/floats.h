/* The operands of a product of float matrices. */
#ifndef ASR_KERNELS_FLOATS_H
#define ASR_KERNELS_FLOATS_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a larger row-major matrix, or the transpose of that. */
typedef struct {
    float *data;
    int stride;
    bool transposed;
} View;

static inline View view_of(const float *data, int stride)
{
    return (View){(float *)data, stride, false};
}

static inline View view_transpose(View view)
{
    return (View){view.data, view.stride, !view.transposed};
}

/* The part from a row and a column on, counted as the view sees them. */
static inline View view_from(View view, int row, int column)
{
    size_t stride = (size_t)view.stride;
    view.data += view.transposed ? column * stride + row : row * stride + column;
    return view;
}

/* out[rows][columns] = scale * a[rows][depth] b[depth][columns], plus out if `add`. The depth is
 * at least 1, and `out` is not transposed. */
typedef struct {
    View a, b, out;
    int rows, columns, depth;
    float scale;
    bool add;
} Product;

#endif
