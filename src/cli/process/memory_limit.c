#include "cli/process/memory_limit.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

/* What glibc gives a thread when the main stack has no limit. */
enum { THREAD_STACK_SIZE = 2 << 20 };

void memory_limit_heed(void)
{
    if (pages_limit() == SIZE_MAX) return;
#ifdef M_ARENA_MAX
    /* Each further arena would reserve 64 MB. */
    mallopt(M_ARENA_MAX, 1);
#endif
    /* The same for ffmpeg, which inherits the limit. Some builds load OpenBLAS, whose threads spin
     * when they cannot get their buffers. */
    setenv("MALLOC_ARENA_MAX", "1", 0);
    setenv("OPENBLAS_NUM_THREADS", "1", 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

void memory_limit_explain(Error *error)
{
    size_t limit = pages_limit();
    if (error->status != ASR_ERROR_MEMORY || limit == SIZE_MAX) return;
    Error cause = *error;
    error_set(error, cause.status,
              "%s%s under this process's limit of %zu MB; raise it (ulimit -v), or use a smaller "
              "model or batch",
              cause.message, strstr(cause.message, "out of memory") ? "" : ": out of memory",
              limit / 1000000);
}
