#include "kernels/levels.h"

const KernelLevel *const kernel_levels[] = {
    &portable_level,
#if defined(HAVE_X86_LEVELS)
    &avx2_level,
    &avx_vnni_level,
    &avx512_level,
    &avx512_vnni_level,
    &amx_level,
#elif defined(HAVE_ARM_LEVELS)
    &neon_level,
#ifdef HAVE_I8MM_LEVEL
    &i8mm_level,
#endif
#endif
    NULL,
};
