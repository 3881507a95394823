/* The int8 product with 512-bit VNNI. */
#ifndef ASR_KERNELS_X86_VNNI16_H
#define ASR_KERNELS_X86_VNNI16_H

#define TARGET "avx512f,avx512bw,avx512vnni"
#include "kernels/x86/lanes16.h"

enum { TILE_ROWS = 5, TILE_PANELS = 4 };

INLINE Ints add_dots(Ints sums, Ints row, Ints columns)
{
    return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)row, (__m512i)columns);
}

#include "kernels/x86/dot_products.h"

static bool has_vnni16(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni");
}

#endif
