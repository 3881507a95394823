/* 512-bit vectors. */
#ifndef ASR_KERNELS_X86_LANES16_H
#define ASR_KERNELS_X86_LANES16_H

#include <stdint.h>

#include "kernels/x86/common.h"

#define LANES 16
typedef float Floats __attribute__((vector_size(64)));
typedef int32_t Ints __attribute__((vector_size(64)));

INLINE Floats vector_max(Floats a, Floats b)
{
    return _mm512_max_ps(a, b);
}

INLINE Floats vector_min(Floats a, Floats b)
{
    return _mm512_min_ps(a, b);
}

INLINE Floats vector_fma(Floats a, Floats b, Floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE Ints vector_round(Floats v)
{
    return (Ints)_mm512_cvtps_epi32(v);
}

INLINE float across_max(Floats v)
{
    return _mm512_reduce_max_ps(v);
}

INLINE float across_sum(Floats v)
{
    return _mm512_reduce_add_ps(v);
}

INLINE Floats load_halves(const uint16_t *x)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)x));
}

INLINE void store_halves(uint16_t *out, Floats v)
{
    _mm256_storeu_si256((void *)out, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

/* Packing works within 128-bit quarters, and the permutation undoes that. */
INLINE void store_bytes(uint8_t *out, const Ints v[4])
{
    __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32((__m512i)v[0], (__m512i)v[1]),
                                        _mm512_packs_epi32((__m512i)v[2], (__m512i)v[3]));
    Ints order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    _mm512_storeu_si512(out, _mm512_permutexvar_epi32((__m512i)order, bytes));
}

#endif
