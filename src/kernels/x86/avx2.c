#include "kernels/levels.h"

#ifdef HAVE_X86_LEVELS
#define TARGET "avx2,fma,f16c"
#include "kernels/x86/lanes8.h"

enum { TILE_ROWS = 5, TILE_PANELS = 1 };

INLINE Ints multiply_pairs(Ints row, Ints columns)
{
    return (Ints)_mm256_maddubs_epi16((__m256i)row, (__m256i)columns);
}

INLINE Ints widen_pairs(Ints pairs)
{
    return (Ints)_mm256_madd_epi16((__m256i)pairs, _mm256_set1_epi16(1));
}

#include "kernels/vector/multiply_floats.h"
#include "kernels/vector/quantize.h"
#include "kernels/vector/rows.h"
#include "kernels/x86/pair_products.h"

/* Every CPU with these two has F16C. */
static bool supported(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static void install(Kernels *kernels)
{
    install_row_kernels(kernels);
    install_quantizers(kernels);
    kernels->multiply = multiply;
    kernels->multiply_floats = multiply_floats;
}

const KernelLevel avx2_level = {"avx2", supported, install};
#endif
