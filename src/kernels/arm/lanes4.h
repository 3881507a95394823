/* 128-bit vectors. */
#ifndef ASR_KERNELS_ARM_LANES4_H
#define ASR_KERNELS_ARM_LANES4_H

#include <arm_neon.h>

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

#endif
