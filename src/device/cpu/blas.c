#include "device/cpu/blas.h"

#include <cblas.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int build; /* which one is loaded is only known at run time */

static void configure(void)
{
    build = openblas_get_parallel();
    openblas_set_num_threads(1);
}

static void blas_multiply(const Product *product)
{
    /* The OpenMP build keeps a thread count for each thread that calls it. */
    static _Thread_local bool thread_is_configured;
    if (build == OPENBLAS_OPENMP && !thread_is_configured) openblas_set_num_threads(1);
    thread_is_configured = true;

    /* The serial build shares its buffers without locking. */
    if (build == OPENBLAS_SEQUENTIAL) pthread_mutex_lock(&lock);
    View a = product->a, b = product->b, out = product->out;
    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, product->rows, product->columns,
                product->depth, product->scale, a.data, a.stride, b.data, b.stride,
                product->add ? 1 : 0, out.data, out.stride);
    if (build == OPENBLAS_SEQUENTIAL) pthread_mutex_unlock(&lock);
}

void blas_install(Kernels *kernels)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (kernels->multiply_floats) return;
    pthread_once(&once, configure);
    kernels->multiply_floats = blas_multiply;
}
