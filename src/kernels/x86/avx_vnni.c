#include "kernels/levels.h"

#ifdef HAVE_X86_LEVELS
#include <cpuid.h>

#define TARGET "avx2,fma,f16c,avxvnni"
#include "kernels/x86/lanes8.h"

enum { TILE_ROWS = 5, TILE_PANELS = 1 };

INLINE Ints add_dots(Ints sums, Ints row, Ints columns)
{
    return (Ints)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)row, (__m256i)columns);
}

#include "kernels/x86/dot_products.h"

static bool supported(void)
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI);
}

static void install(Kernels *kernels)
{
    kernels->multiply = multiply;
}

const KernelLevel avx_vnni_level = {"avx-vnni", supported, install};
#endif
