/* The int8 operands of a product, rows [count][depth] times columns [count][depth].
 *
 * Both sides are cut along the depth into blocks with their own scales, and each block adds
 *
 *     row.scale * column.scale * sum(row.values * column.values) + row.extra * column.extra.
 *
 * The second term restores an offset taken from one side: either the row's minimum times the
 * column's sum, or the row's sum times the column's mean. */
#ifndef ASR_KERNELS_QUANTIZED_H
#define ASR_KERNELS_QUANTIZED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

enum {
    BLOCK_DEPTH = 128,
    PANEL_COLUMNS = 16,
    /* Without a byte dot product, x86 multiplies pairs of bytes into 16 bits. A column is scaled so
     * that four such pairs, DEPTH_STEP / 4 apart, can be summed there before widening: among their
     * eight values the positive ones add up to at most 128, and so do the negative ones. Rounding
     * can add 4 to the limit below. This makes the product half as fast again. */
    DEPTH_STEP = 16,
    GROUP_LIMIT = 124,
};

/* Keeps the inverse of a scale finite. */
#define SMALLEST_RANGE 1e-20f

typedef struct {
    uint8_t values[BLOCK_DEPTH];
    float scale, extra;
} RowBlock;

/* A panel is PANEL_COLUMNS columns, as a run of these, 64-byte aligned. Its last block stops at the
 * first multiple of DEPTH_STEP that covers the depth. Padding is zero. */
typedef struct {
    float scale[PANEL_COLUMNS], extra[PANEL_COLUMNS];
    int8_t values[][PANEL_COLUMNS][4]; /* [depth / 4][column][depth % 4] */
} PanelBlock;

/* What one panel is made from. */
typedef struct {
    const float *data;
    size_t column_stride, depth_stride;
    int columns, depth;
    bool centred; /* `extra` is the block's mean, which is taken out; otherwise it is its sum */
} PanelSource;

static inline int block_count(int depth)
{
    return howmany(depth, BLOCK_DEPTH);
}

/* How much of the depth lies in one block. */
static inline int block_depth(int depth, int block)
{
    return MIN(depth - block * BLOCK_DEPTH, BLOCK_DEPTH);
}

static inline size_t panel_size(int depth)
{
    return (size_t)block_count(depth) * sizeof(PanelBlock) +
           (size_t)roundup(depth, DEPTH_STEP) * PANEL_COLUMNS;
}

static inline size_t packed_size(int columns, int depth)
{
    return (size_t)howmany(columns, PANEL_COLUMNS) * panel_size(depth);
}

static inline PanelBlock *panel_block(const void *panel, int block)
{
    return (PanelBlock *)((const char *)panel + (size_t)block * panel_size(BLOCK_DEPTH));
}

/* Reads back one column of a matrix that was packed without centring. */
void unpack_column(const void *panels, int column, int depth, float *out);

#endif
