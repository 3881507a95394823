#include "base/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/pages.h"

/* A decoder step starts a loop every few microseconds, which is less than waking a thread takes. So
 * idle threads spin, then yield in case the cores are shared, and only then sleep. */
enum { SPINS = 2000, YIELDS = 500 };

/* The deepest task, a float product, takes about 150 kB. The usual 8 MB would add up. */
enum { STACK_SIZE = 1 << 20 };

/* Each worker begins on its own run of a loop's tasks, so that from one loop to the next it keeps
 * the same rows in its cache, and reads weights in one stream. It then helps the others. */
typedef struct {
    atomic_int unclaimed;
    pthread_t thread;
    char gap[128]; /* keeps the next count out of this one's cache lines */
} WorkerShare;

struct Pool {
    PoolTask *run;
    void *job;
    int count;
    atomic_uint loops;
    atomic_int sleepers, next_worker;
    atomic_int caller_core;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    int threads, started;
    char gap[128];
    atomic_int unfinished;
    char second_gap[128];
    WorkerShare shares[]; /* the caller's first */
};

static void wait_a_little(int waits)
{
    if (waits >= SPINS) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int share_end(const Pool *pool, int share)
{
    return (int)howmany((int64_t)pool->count * (share + 1), pool->threads);
}

/* Returns how many were left, or 0. */
static int claim(atomic_int *unclaimed)
{
    int left = atomic_load(unclaimed);
    while (left > 0 && !atomic_compare_exchange_weak(unclaimed, &left, left - 1)) continue;
    return left;
}

/* A claimed task keeps its loop from ending, so the loop's fields are safe to read after a claim,
 * and a thread that is late for a loop delays nobody. */
static void run_tasks(Pool *pool, int worker)
{
    int done = 0;
    for (int i = 0; i < pool->threads; i++) {
        int share = (worker + i) % pool->threads;
        for (int left; (left = claim(&pool->shares[share].unclaimed)); done++)
            pool->run(pool->job, share_end(pool, share) - left, worker);
    }
    if (done) atomic_fetch_sub(&pool->unfinished, done);
}

static void sleep_until_needed(Pool *pool, unsigned seen)
{
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    if (atomic_load(&pool->loops) == seen && !atomic_load(&pool->closing)) {
        pthread_cond_wait(&pool->wake, &pool->lock);
    }
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void wake_sleepers(Pool *pool)
{
    if (!atomic_load(&pool->sleepers)) return;
    atomic_store(&pool->caller_core, sched_getcpu());
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

/* In a virtual machine an idle core can look busy, so a thread often wakes on its waker's, and the
 * two then share it for up to a second. */
static void leave_core(int core)
{
    cpu_set_t allowed;
    if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    if (CPU_COUNT(&others) && sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *work(void *argument)
{
    Pool *pool = argument;
    int worker = atomic_fetch_add(&pool->next_worker, 1) + 1;
    leave_core(atomic_load(&pool->caller_core));
    unsigned seen = 0;
    for (int waits = 0; !atomic_load(&pool->closing);) {
        unsigned loops = atomic_load(&pool->loops);
        if (loops != seen) {
            seen = loops;
            run_tasks(pool, worker);
            waits = 0;
        } else if (waits < SPINS + YIELDS) {
            wait_a_little(waits++);
        } else {
            sleep_until_needed(pool, seen);
            leave_core(atomic_load(&pool->caller_core));
            waits = 0;
        }
    }
    return NULL;
}

/* A stack that does not fit gives the same code as too many threads. */
bool thread_failed(int code, Error *error)
{
    if (!pages_have_room(0)) return FAIL_MEMORY(error);
    errno = code;
    return FAIL_ERRNO(error, "threads", "start one");
}

int pool_threads_that_fit(int wanted)
{
    /* Each has about as much scratch as stack, and together they get an eighth of what is left. */
    return (int)MIN((size_t)wanted, 1 + pages_available() / 8 / 2 / STACK_SIZE);
}

Pool *pool_create(int threads, Error *error)
{
    threads = pool_threads_that_fit(threads);
    Pool *pool = allocate(1, sizeof *pool + (size_t)threads * sizeof pool->shares[0], error);
    if (!pool) return NULL;
    pool->threads = threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    atomic_store(&pool->caller_core, sched_getcpu());

    /* Workers inherit this mask, so that signals reach the program's own threads. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int failure = 0;
    while (pool->started < threads - 1 && !failure) {
        failure = pthread_create(&pool->shares[pool->started + 1].thread, &attributes, work, pool);
        pool->started += !failure;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!failure) return pool;
    pool_free(pool);
    thread_failed(failure, error);
    return NULL;
}

void pool_free(Pool *pool)
{
    if (!pool) return;
    atomic_store(&pool->closing, true);
    wake_sleepers(pool);
    for (int i = 1; i <= pool->started; i++) pthread_join(pool->shares[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_run(Pool *pool, PoolTask *run, void *job, int count)
{
    if (count <= 1 || !pool->started) {
        for (int task = 0; task < count; task++) run(job, task, 0);
        return;
    }
    pool->run = run;
    pool->job = job;
    pool->count = count;
    atomic_store_explicit(&pool->unfinished, count, memory_order_relaxed);
    for (int share = 0, begin = 0; share < pool->threads; share++) {
        int end = share_end(pool, share);
        atomic_store_explicit(&pool->shares[share].unclaimed, end - begin, memory_order_release);
        begin = end;
    }
    atomic_fetch_add(&pool->loops, 1);
    wake_sleepers(pool);
    run_tasks(pool, 0);
    for (int waits = 0; atomic_load(&pool->unfinished); waits += waits < SPINS)
        wait_a_little(waits);
}
