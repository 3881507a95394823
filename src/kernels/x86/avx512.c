#include "kernels/levels.h"

#ifdef HAVE_X86_LEVELS
#define TARGET "avx512f,avx512bw"
#include "kernels/x86/lanes16.h"

enum { TILE_ROWS = 5, TILE_PANELS = 2 };

INLINE Ints multiply_pairs(Ints row, Ints columns)
{
    return (Ints)_mm512_maddubs_epi16((__m512i)row, (__m512i)columns);
}

INLINE Ints widen_pairs(Ints pairs)
{
    return (Ints)_mm512_madd_epi16((__m512i)pairs, _mm512_set1_epi16(1));
}

#include "kernels/vector/multiply_floats.h"
#include "kernels/vector/quantize.h"
#include "kernels/vector/rows.h"
#include "kernels/x86/pair_products.h"

static bool supported(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
}

static void install(Kernels *kernels)
{
    install_row_kernels(kernels);
    install_quantizers(kernels);
    kernels->multiply = multiply;
    kernels->multiply_floats = multiply_floats;
}

const KernelLevel avx512_level = {"avx512", supported, install};
#endif
