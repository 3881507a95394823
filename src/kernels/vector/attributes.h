/* How vector kernels are compiled. A level names its instructions in TARGET, so no file needs
 * compiler flags of its own, and nothing outside its kernels can use them by accident. */
#ifndef ASR_KERNELS_VECTOR_ATTRIBUTES_H
#define ASR_KERNELS_VECTOR_ATTRIBUTES_H

/* Tests define ASR_EMULATE to run a level through SIMDe on a CPU that lacks it. */
#ifdef ASR_EMULATE
#define KERNEL static
#define INLINE static inline
#define UNROLL
#define UNROLL_PARTLY
#else
/* An older clang does not know Arm's targets, and has a level only if it builds everything for it.
 */
#if defined(__aarch64__) && defined(__clang__) && __clang_major__ < 16
#define KERNEL static
#else
#define KERNEL static __attribute__((target(TARGET)))
#endif
#define INLINE KERNEL inline __attribute__((always_inline))
/* UNROLL is for a count that is constant once everything is inlined. Asked for less than `full`,
 * clang unrolls before it knows the count, and the loop stays. */
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#define UNROLL_PARTLY _Pragma("unroll 8")
#else
#define UNROLL _Pragma("GCC unroll 32")
#define UNROLL_PARTLY _Pragma("GCC unroll 8")
#endif
#endif

#endif
