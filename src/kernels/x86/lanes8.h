/* 256-bit vectors. */
#ifndef ASR_KERNELS_X86_LANES8_H
#define ASR_KERNELS_X86_LANES8_H

#include <stdint.h>

#include "kernels/x86/common.h"

#define LANES 8
typedef float Floats __attribute__((vector_size(32)));
typedef int32_t Ints __attribute__((vector_size(32)));

INLINE Floats vector_max(Floats a, Floats b)
{
    return _mm256_max_ps(a, b);
}

INLINE Floats vector_min(Floats a, Floats b)
{
    return _mm256_min_ps(a, b);
}

INLINE Floats vector_fma(Floats a, Floats b, Floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE Ints vector_round(Floats v)
{
    return (Ints)_mm256_cvtps_epi32(v);
}

INLINE float across_max(Floats v)
{
    __m128 x = _mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    x = _mm_max_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_max_ss(x, _mm_movehdup_ps(x)));
}

INLINE float across_sum(Floats v)
{
    __m128 x = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    x += _mm_movehl_ps(x, x);
    return x[0] + x[1];
}

INLINE Floats load_halves(const uint16_t *x)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)x));
}

INLINE void store_halves(uint16_t *out, Floats v)
{
    _mm_storeu_si128((void *)out, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

/* Packing works within 128-bit halves, and the permutation undoes that. */
INLINE void store_bytes(uint8_t *out, const Ints v[4])
{
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]),
                                        _mm256_packs_epi32((__m256i)v[2], (__m256i)v[3]));
    _mm256_storeu_si256(
        (void *)out, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

#endif
