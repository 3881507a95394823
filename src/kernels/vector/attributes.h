/* How vector kernels are compiled. A level names its instructions in TARGET, so no file needs
 * compiler flags of its own, and nothing outside its kernels can use them by accident. */
#ifndef ASR_KERNELS_VECTOR_ATTRIBUTES_H
#define ASR_KERNELS_VECTOR_ATTRIBUTES_H

/* Tests define ASR_EMULATE to run a level through SIMDe on a CPU that lacks it. */
#ifdef ASR_EMULATE
#define KERNEL static
#define INLINE static inline
#define UNROLL
#else
#define KERNEL static __attribute__((target(TARGET)))
#define INLINE KERNEL inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif
#endif

#endif
