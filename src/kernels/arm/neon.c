#include "kernels/levels.h"

#ifdef HAVE_ARM_LEVELS
#include <arm_neon.h>
#include <sys/auxv.h>

#define TARGET "arch=armv8.2-a+dotprod"
#include "kernels/vector/attributes.h"

#define LANES 4
typedef float32x4_t Floats;
typedef int32x4_t Ints;

INLINE Floats vector_max(Floats a, Floats b)
{
    return vmaxq_f32(a, b);
}

INLINE Floats vector_min(Floats a, Floats b)
{
    return vminq_f32(a, b);
}

INLINE Floats vector_fma(Floats a, Floats b, Floats c)
{
    return vfmaq_f32(c, a, b);
}

INLINE Ints vector_round(Floats v)
{
    return vcvtnq_s32_f32(v);
}

INLINE float across_max(Floats v)
{
    return vmaxvq_f32(v);
}

INLINE float across_sum(Floats v)
{
    return vaddvq_f32(v);
}

INLINE Floats load_halves(const uint16_t *x)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(x)));
}

INLINE void store_halves(uint16_t *out, Floats v)
{
    vst1_u16(out, vreinterpret_u16_f16(vcvt_f16_f32(v)));
}

INLINE void store_bytes(uint8_t *out, const Ints v[4])
{
    int16x8_t low = vqmovn_high_s32(vqmovn_s32(v[0]), v[1]),
              high = vqmovn_high_s32(vqmovn_s32(v[2]), v[3]);
    vst1q_u8(out, vqmovun_high_s16(vqmovun_s16(low), high));
}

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

/* The intrinsic wants its lane as a literal. */
INLINE Ints add_dots(Ints sums, int8x16_t columns, int8x16_t row, int lane)
{
    if (lane == 0) return vdotq_laneq_s32(sums, columns, row, 0);
    if (lane == 1) return vdotq_laneq_s32(sums, columns, row, 1);
    if (lane == 2) return vdotq_laneq_s32(sums, columns, row, 2);
    return vdotq_laneq_s32(sums, columns, row, 3);
}

INLINE void add_products(Tile sums, const TileOperands *operands, int at)
{
    int8x16_t rows[TILE_ROWS];
    UNROLL
    for (int r = 0; r < operands->row_count; r++) {
        rows[r] =
            (int8x16_t)(vld1q_u8(operands->rows[r * operands->row_blocks].values + at) ^ 0x80);
    }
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
