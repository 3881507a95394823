/* What the x86 levels share. */
#ifndef ASR_KERNELS_X86_COMMON_H
#define ASR_KERNELS_X86_COMMON_H

#include "kernels/vector/attributes.h"

#ifdef ASR_EMULATE
#define KEEP_IN_REGISTER(value)
#else
#include <immintrin.h>
/* Without this, compilers reorder a tile's additions until its sums no longer fit in registers. */
#define KEEP_IN_REGISTER(value) __asm__("" : "+v"(value))
#endif

#endif
