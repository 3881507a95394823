/* Takes the place of <immintrin.h> under ASR_EMULATE: SIMDe's intrinsics by their native names, and
 * those that some of its versions since 0.7.2 lack, written from Intel's definitions. */
#ifndef ASR_TESTS_KERNELS_EMULATE_X86_H
#define ASR_TESTS_KERNELS_EMULATE_X86_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>
#include <simde/x86/fma.h>
#include <stdint.h>

#define VECTOR_OF(type, lanes) type __attribute__((vector_size(sizeof(type) * (lanes))))

/* A vector whose lane `lane` is `value`. */
#define EACH_LANE(type, lanes, value)                                                              \
    ({                                                                                             \
        VECTOR_OF(type, lanes) result;                                                             \
        for (int lane = 0; lane < (lanes); lane++) result[lane] = (type)(value);                   \
        result;                                                                                    \
    })

#define LANE_OF(type, vector, lane) ((VECTOR_OF(type, sizeof(vector) / sizeof(type)))(vector))[lane]

static inline float widen_half(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = ldexpf((float)(exponent ? 1024 + fraction : 2 * fraction), exponent - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return half >> 15 ? -size : size;
}

static inline uint16_t narrow_to_half(float x)
{
    float size = fminf(fabsf(x), 0x1p16f);
    int exponent = ilogbf(fmaxf(size, 0x1p-14f));
    long bits = (exponent + 14) * 1024L + lrintf(ldexpf(size, 10 - exponent));
    return (uint16_t)(bits | (signbit(x) ? 0x8000 : 0));
}

/* Unsigned bytes times signed ones. */
static inline int32_t dot_of_bytes(uint32_t a, uint32_t b)
{
    int32_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8) sum += (uint8_t)(a >> shift) * (int8_t)(b >> shift);
    return sum;
}

#define ADD_DOTS(lanes, sums, a, b)                                                                \
    EACH_LANE(int32_t, lanes,                                                                      \
              LANE_OF(int32_t, sums, lane) +                                                       \
                  dot_of_bytes(LANE_OF(uint32_t, a, lane), LANE_OF(uint32_t, b, lane)))
#define WIDEN_HALVES(lanes, v) EACH_LANE(float, lanes, widen_half(LANE_OF(uint16_t, v, lane)))

#define REDUCE(v, step)                                                                            \
    ({                                                                                             \
        float total = (v)[0];                                                                      \
        for (int lane = 1; lane < 16; lane++) total = step(total, (v)[lane]);                      \
        total;                                                                                     \
    })
#define PLUS(a, b) ((a) + (b))

#ifndef _mm256_dpbusd_avx_epi32
#define _mm256_dpbusd_avx_epi32(sums, a, b) ADD_DOTS(8, sums, a, b)
#endif
#ifndef _mm512_dpbusd_epi32
#define _mm512_dpbusd_epi32(sums, a, b) ADD_DOTS(16, sums, a, b)
#endif
#ifndef _mm256_cvtph_ps
#define _mm256_cvtph_ps(v) WIDEN_HALVES(8, v)
#endif
#ifndef _mm512_cvtph_ps
#define _mm512_cvtph_ps(v) WIDEN_HALVES(16, v)
#endif
#ifndef _mm256_cvtps_ph
#define _mm256_cvtps_ph(v, mode) ((__m128i)EACH_LANE(uint16_t, 8, narrow_to_half((v)[lane])))
#endif
#ifndef _mm512_cvtps_ph
#define _mm512_cvtps_ph(v, mode) ((__m256i)EACH_LANE(uint16_t, 16, narrow_to_half((v)[lane])))
#endif
#ifndef _mm512_cvtps_epi32
#define _mm512_cvtps_epi32(v) EACH_LANE(int32_t, 16, lrintf((v)[lane]))
#endif
#ifndef _mm512_reduce_add_ps
#define _mm512_reduce_add_ps(v) REDUCE(v, PLUS)
#endif
#ifndef _mm512_reduce_max_ps
#define _mm512_reduce_max_ps(v) REDUCE(v, fmaxf)
#endif

/* Some versions give this alias the wrong parameters. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#endif
