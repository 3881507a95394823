/* The int8 product with Arm's i8mm. Its dot product takes unsigned rows as they are. Its matrix
 * product does twice the work, once both sides have been put in pairs. */
#include "kernels/levels.h"

#ifdef HAVE_I8MM_LEVEL
#include <sys/auxv.h>

#define TARGET "arch=armv8.2-a+i8mm"
#include "kernels/arm/lanes4.h"

#ifndef HWCAP2_I8MM
#define HWCAP2_I8MM (1 << 13)
#endif

enum { TILE_ROWS = 5, TILE_PANELS = 1 };

INLINE int8x16_t load_row(const uint8_t *values)
{
    return (int8x16_t)vld1q_u8(values);
}

/* The intrinsic wants its lane as a literal. */
INLINE Ints add_dots(Ints sums, int8x16_t columns, int8x16_t row, int lane)
{
    if (lane == 0) return vsudotq_laneq_s32(sums, columns, (uint8x16_t)row, 0);
    if (lane == 1) return vsudotq_laneq_s32(sums, columns, (uint8x16_t)row, 1);
    if (lane == 2) return vsudotq_laneq_s32(sums, columns, (uint8x16_t)row, 2);
    return vsudotq_laneq_s32(sums, columns, (uint8x16_t)row, 3);
}

#include "kernels/arm/lane_products.h"

INLINE void add_offsets(Ints start[TILE_VECTORS], const TileOperands *operands, int count)
{
    (void)start, (void)operands, (void)count;
}

/* A pair is eight values of each of two rows or columns. A row costs 144 vector instructions for a
 * block by dot products and 92 in pairs, but pairing the block's columns costs 256. */
enum { PAIR_DEPTH = 8, COLUMN_PAIRS = PANEL_COLUMNS / 2, ROW_PAIRS = 2, LEAST_PAIRED_ROWS = 8 };

typedef struct {
    Ints pairs[BLOCK_DEPTH / PAIR_DEPTH][COLUMN_PAIRS];
} PairedBlock;

INLINE void pair_columns(const TileOperands *operands, int count, Fetch *fetch, PairedBlock *out)
{
    for (int step = 0; step < count; step += DEPTH_STEP) {
        fetch_some(operands, fetch);
        UNROLL
        for (int i = 0; i < DEPTH_STEP; i += PAIR_DEPTH) {
            Ints *pairs = out->pairs[step / PAIR_DEPTH + i / PAIR_DEPTH];
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++) {
                Ints low = column_bytes(operands, v, step + i),
                     high = column_bytes(operands, v, step + i + 4);
                pairs[2 * v] = vzip1q_s32(low, high);
                pairs[2 * v + 1] = vzip2q_s32(low, high);
            }
        }
    }
}

/* The first or second halves of two vectors, side by side. */
INLINE Ints join_halves(Ints a, Ints b, int half)
{
    return (Ints)(half ? vzip2q_s64((int64x2_t)a, (int64x2_t)b)
                       : vzip1q_s64((int64x2_t)a, (int64x2_t)b));
}

/* Each vector of sums is two rows by two columns. */
INLINE void add_paired_products(Ints sums[ROW_PAIRS][COLUMN_PAIRS], const TileOperands *operands,
                                const PairedBlock *columns, int at)
{
    Ints rows[2 * ROW_PAIRS];
    UNROLL
    for (int r = 0; r < operands->row_count; r++)
        rows[r] = (Ints)load_row(operands->rows[r * operands->row_blocks].values + at);
    UNROLL
    for (int half = 0; half < 2; half++) {
        UNROLL
        for (int c = 0; c < COLUMN_PAIRS; c++) {
            int8x16_t pair = (int8x16_t)columns->pairs[at / PAIR_DEPTH + half][c];
            UNROLL
            for (int r = 0; r < operands->row_count; r += 2) {
                uint8x16_t row_pair = (uint8x16_t)join_halves(rows[r], rows[r + 1], half);
                Ints sum = vusmmlaq_s32(sums[r / 2][c], row_pair, pair);
                __asm__("" : "+w"(sum)); /* or gcc moves sums between registers */
                sums[r / 2][c] = sum;
            }
        }
        /* Otherwise gcc loads every column first, and the sums no longer fit in registers. */
        __asm__ volatile("");
    }
}

INLINE void multiply_paired_tile(TileOperands operands, int row_count, const PairedBlock *columns,
                                 int count, bool first, float *out, size_t stride)
{
    operands.row_count = row_count;
    Ints squares[ROW_PAIRS][COLUMN_PAIRS] = {0};
    for (int at = 0; at < count; at += DEPTH_STEP)
        add_paired_products(squares, &operands, columns, at);
    Tile sums;
    UNROLL
    for (int r = 0; r < row_count; r++) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[r][v] = join_halves(squares[r / 2][2 * v], squares[r / 2][2 * v + 1], r % 2);
    }
    if (first) {
        scale_sums(sums, &operands, true, out, stride);
    } else {
        scale_sums(sums, &operands, false, out, stride);
    }
}

INLINE void multiply_paired_block(TileOperands operands, int left, int count, bool first,
                                  Fetch fetch, float *out, size_t stride)
{
    _Static_assert(ROW_PAIRS == 2, "the cases below cover the last rows");
    PairedBlock columns;
    pair_columns(&operands, count, &fetch, &columns);
    for (; left >= 4; left -= 4) {
        multiply_paired_tile(operands, 4, &columns, count, first, out, stride);
        operands.rows += 4 * operands.row_blocks;
        out += 4 * stride;
    }
    if (left >= 2) {
        multiply_paired_tile(operands, 2, &columns, count, first, out, stride);
        operands.rows += 2 * operands.row_blocks;
        out += 2 * stride;
    }
    if (left % 2)
        multiply_tile(operands, 1, (Ints[TILE_VECTORS]){0}, count, first, &fetch, out, stride);
}

KERNEL void multiply_paired(const RowBlock *rows, int row_count, const void *panels,
                            int panel_count, int depth, float *out, size_t stride)
{
    if (row_count < LEAST_PAIRED_ROWS) {
        multiply(rows, row_count, panels, panel_count, depth, out, stride);
        return;
    }
    for (int p = 0; p < panel_count; p++) {
        const char *panel = (const char *)panels + p * panel_size(depth);
        for (int b = 0; b < block_count(depth); b++) {
            TileOperands operands = {.rows = rows + b,
                                     .panels = (const char *)panel_block(panel, b),
                                     .row_blocks = block_count(depth),
                                     .panel_size = panel_size(depth),
                                     .vector_count = TILE_VECTORS};
            multiply_paired_block(operands, row_count, block_depth(depth, b), b == 0,
                                  plan_fetch(panel, 1, depth, b, 1), out + p * PANEL_COLUMNS,
                                  stride);
        }
    }
}

/* Arm's own cores, which Microsoft's Cobalt has too, start as many matrix products in a cycle as
 * dot products. Apple's are reported to gain nothing, and the others are unknown. */
static bool pairing_pays(void)
{
    enum { MAKER_ARM = 0x41, MAKER_MICROSOFT = 0x6d };
    if (!(getauxval(AT_HWCAP) & HWCAP_CPUID)) return false;
    uint64_t identity = 0;
    __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
    uint8_t maker = (uint8_t)(identity >> 24);
    return maker == MAKER_ARM || maker == MAKER_MICROSOFT;
}

static bool supported(void)
{
    return getauxval(AT_HWCAP2) & HWCAP2_I8MM;
}

static void install(Kernels *kernels)
{
    kernels->multiply = pairing_pays() ? multiply_paired : multiply;
}

const KernelLevel i8mm_level = {"i8mm", supported, install};
#endif
