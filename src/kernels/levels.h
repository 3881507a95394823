/* The kernel levels that this compiler and architecture can build. */
#ifndef ASR_KERNELS_LEVELS_H
#define ASR_KERNELS_LEVELS_H

#include "kernels/kernels.h"

#if defined(__x86_64__)
#define HAVE_X86_LEVELS
/* Before version 16, clang declares the dot product only when the whole file is built for it. */
#elif defined(__aarch64__) &&                                                                      \
    (!defined(__clang__) || __clang_major__ >= 16 || defined(__ARM_FEATURE_DOTPROD))
#define HAVE_ARM_LEVELS
#if !defined(__clang__) || __clang_major__ >= 16 || defined(__ARM_FEATURE_MATMUL_INT8)
#define HAVE_I8MM_LEVEL
#endif
#endif

extern const KernelLevel portable_level;
extern const KernelLevel avx2_level, avx_vnni_level, avx512_level, avx512_vnni_level, amx_level;
extern const KernelLevel neon_level, i8mm_level;

#endif
