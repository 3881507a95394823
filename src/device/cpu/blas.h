/* Float matrix products: on the level's own kernel, or on OpenBLAS where it has none. Each runs on
 * the thread that calls it; our pool does the sharing out. */
#ifndef ASR_DEVICE_CPU_BLAS_H
#define ASR_DEVICE_CPU_BLAS_H

#include "kernels/kernels.h"

/* Fills in `multiply_floats` if it is NULL, and then turns off OpenBLAS's own threads for the whole
 * process. */
void blas_install(Kernels *kernels);

#endif
