#include "kernels/levels.h"

#ifdef HAVE_X86_LEVELS
#include "kernels/x86/vnni16.h"

static void install(Kernels *kernels)
{
    kernels->multiply = multiply;
}

const KernelLevel avx512_vnni_level = {"avx512-vnni", has_vnni16, install};
#endif
