/* Threads that share out the numbered tasks of one loop at a time. */
#ifndef ASR_BASE_POOL_H
#define ASR_BASE_POOL_H

#include "base/error.h"

typedef struct Pool Pool;

/* `worker` is below the pool's thread count, and no two running tasks share one. */
typedef void PoolTask(void *job, int task, int worker);

/* Fewer than are wanted only under a tight limit on addresses. */
int pool_threads_that_fit(int wanted);

/* Has as many of the threads as fit. The caller of pool_run counts as one. */
Pool *pool_create(int threads, Error *error);
void pool_free(Pool *pool);

/* Reports the code that pthread_create returned, and returns false. */
bool thread_failed(int code, Error *error);

/* Runs tasks 0 to count - 1 and waits for them. One thread at a time may call it. */
void pool_run(Pool *pool, PoolTask *run, void *job, int count);

#endif
