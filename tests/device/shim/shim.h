/* What the shim's parts share. One thread at a time may use it. The environment describes its
 * machine:
 *
 *     SHIM_DRIVER     the driver's version of CUDA, or 0 for no driver (13000)
 *     SHIM_GPUS       how many there are (1)
 *     SHIM_MAJOR      their compute capability (8)
 *     SHIM_MEGABYTES  their memory (256)
 *     SHIM_FAIL_AT    the kernel launch, counted from 1, that brings the GPU down (none)
 *     SHIM_NO_GRAPHS  1 makes every capture fail (0)
 *     SHIM_LOG        1 has each stream report its launches on standard error (0) */
#ifndef ASR_TESTS_DEVICE_SHIM_SHIM_H
#define ASR_TESTS_DEVICE_SHIM_SHIM_H

#include "base/error.h"
#include "tests/device/shim/cuda_runtime.h"

long shim_setting(const char *name, long preset);

/* For what a GPU would do wrong in silence. */
_Noreturn void shim_abort(const char *format, ...) PRINTF_LIKE(1, 2);

/* Outside a stream's work, the GPU's memory is unreadable. */
void shim_open_memory(bool open);
bool shim_on_gpu(const void *data, size_t size);
void shim_check_arguments(const ShimKernel *kernel, const void *arguments);

/* Work waits until its stream is synchronised, as late as a GPU could leave it. */
void shim_enqueue(cudaStream_t stream, void (*run)(const void *), const void *arguments,
                  size_t size);

void shim_run_grid(const ShimKernel *kernel, unsigned blocks, unsigned threads,
                   const void *arguments);

#endif
