#include "kernels/levels.h"

#ifdef HAVE_ARM_LEVELS
#include <sys/auxv.h>

#define TARGET "arch=armv8.2-a+dotprod"
#include "kernels/arm/lanes4.h"

#include "kernels/vector/multiply_floats.h"
#include "kernels/vector/quantize.h"
#include "kernels/vector/rows.h"

enum { TILE_ROWS = 5, TILE_PANELS = 1 };

#include "kernels/vector/multiply.h"

/* The dot product takes two signed operands, so rows lose 128 and sums start from 128 times the
 * column's sum. */
INLINE void add_offsets(Ints start[TILE_VECTORS], const TileOperands *operands, int count)
{
    for (int at = 0; at < count; at += 4) {
        UNROLL
        for (int v = 0; v < TILE_VECTORS; v++) {
            int8x16_t columns = (int8x16_t)column_bytes(operands, v, at);
            start[v] = vdotq_s32(start[v], columns, vdupq_n_s8(-128));
        }
    }
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++) start[v] = -start[v];
}

INLINE int8x16_t load_row(const uint8_t *values)
{
    return (int8x16_t)(vld1q_u8(values) ^ 0x80);
}

/* The intrinsic wants its lane as a literal. */
INLINE Ints add_dots(Ints sums, int8x16_t columns, int8x16_t row, int lane)
{
    if (lane == 0) return vdotq_laneq_s32(sums, columns, row, 0);
    if (lane == 1) return vdotq_laneq_s32(sums, columns, row, 1);
    if (lane == 2) return vdotq_laneq_s32(sums, columns, row, 2);
    return vdotq_laneq_s32(sums, columns, row, 3);
}

#include "kernels/arm/lane_products.h"

static bool supported(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}

static void install(Kernels *kernels)
{
    install_row_kernels(kernels);
    install_quantizers(kernels);
    kernels->multiply = multiply;
    kernels->multiply_floats = multiply_floats;
}

const KernelLevel neon_level = {"neon", supported, install};
#endif
