/* AMX's eight registers, each of up to 16 rows of 64 bytes. A register is named by a constant.
 *
 * These are not the compiler's intrinsics, because gcc's do not say what memory they read, and it
 * drops the stores to a configuration. Assemblers have known AMX for as long as AVX-VNNI. */
#ifndef ASR_KERNELS_X86_MATRIX_REGISTERS_H
#define ASR_KERNELS_X86_MATRIX_REGISTERS_H

#include <cpuid.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MATRIX_COUNT = 8, MATRIX_ROWS = 16, MATRIX_ROW_BYTES = 64 };

/* What is reserved, or belongs to registers past the eighth, must be zero. */
typedef struct {
    _Alignas(64) uint8_t palette;
    uint8_t start_row, reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} MatrixShapes;
_Static_assert(sizeof(MatrixShapes) == 64, "the layout is the CPU's");

/* Also clears the registers. It holds for this thread, until the release. */
static inline void matrices_configure(const MatrixShapes *shapes)
{
    __asm__ volatile("ldtilecfg (%0)" : : "r"(shapes) : "memory");
}

/* Otherwise every switch of threads would save 8 KB more. */
static inline void matrices_release(void)
{
    __asm__ volatile("tilerelease");
}

#define MATRIX_CLEAR(matrix) __asm__ volatile("tilezero %%tmm%c0" : : "n"(matrix))

#define MATRIX_LOAD(matrix, data, stride)                                                          \
    __asm__ volatile("tileloadd (%1,%2,1), %%tmm%c0"                                               \
                     :                                                                             \
                     : "n"(matrix), "r"(data), "r"((size_t)(stride))                               \
                     : "memory")

#define MATRIX_STORE(matrix, data, stride)                                                         \
    __asm__ volatile("tilestored %%tmm%c0, (%1,%2,1)"                                              \
                     :                                                                             \
                     : "n"(matrix), "r"(data), "r"((size_t)(stride))                               \
                     : "memory")

/* Unsigned rows times signed columns, which are laid out as in a PanelBlock. */
#define MATRIX_ADD_PRODUCT(sums, rows, columns)                                                    \
    __asm__ volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "n"(sums), "n"(rows), "n"(columns))

/* Asks Linux to let every thread of the process use the registers. It refuses before version 5.16,
 * or if a thread's signal stack is too small for them. Only for a CPU with AVX, which has XGETBV.
 */
static inline bool matrices_request(void)
{
    /* Compilers disagree on the names of these, and older headers lack the request. */
    enum { CPUID_TILE_AND_INT8 = 3 << 24, XCR0_SHAPES_AND_DATA = 3 << 17 };
    enum { REQUEST_PERMISSION = 0x1023, FEATURE_TILE_DATA = 18 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return false;
    if ((d & CPUID_TILE_AND_INT8) != CPUID_TILE_AND_INT8) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & XCR0_SHAPES_AND_DATA) != XCR0_SHAPES_AND_DATA) return false;
    return syscall(SYS_arch_prctl, (long)REQUEST_PERMISSION, (long)FEATURE_TILE_DATA) == 0;
}

#endif
