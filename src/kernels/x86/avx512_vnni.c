#include "kernels/levels.h"

#ifdef HAVE_X86_LEVELS
#define TARGET "avx512f,avx512bw,avx512vnni"
#include "kernels/x86/lanes16.h"

enum { TILE_ROWS = 5, TILE_PANELS = 4 };

INLINE Ints add_dots(Ints sums, Ints row, Ints columns)
{
    return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)row, (__m512i)columns);
}

#include "kernels/x86/dot_products.h"

static bool supported(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni");
}

static void install(Kernels *kernels)
{
    kernels->multiply = multiply;
}

const KernelLevel avx512_vnni_level = {"avx512-vnni", supported, install};
#endif
