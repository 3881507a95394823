#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/pool.h"
#include "tests/support/testing.h"

enum { MOST_THREADS = 5, MOST_TASKS = 40 };

/* `runs` is not atomic, so that ThreadSanitizer checks the pool's ordering. */
typedef struct {
    int threads, runs[MOST_TASKS];
    atomic_bool busy[MOST_THREADS];
    atomic_int arrived, faults;
} Tally;

static void count_run(void *job, int task, int worker)
{
    Tally *tally = job;
    if (worker >= tally->threads || atomic_exchange(&tally->busy[worker], true)) {
        tally->faults++;
        return;
    }
    if (task == 17) sched_yield();
    tally->runs[task]++;
    tally->busy[worker] = false;
}

TEST(every_task_runs_once_and_no_two_share_a_worker)
{
    for (int threads = 1; threads <= MOST_THREADS; threads += 2) {
        Error error;
        Pool *pool = pool_create(threads, &error);
        assert_ok(pool, error);
        for (int loop = 0; loop < 300; loop++) {
            Tally tally = {.threads = threads};
            int count = loop * 7 % MOST_TASKS;
            pool_run(pool, count_run, &tally, count);
            assert_int_equal(tally.faults, 0);
            for (int i = 0; i < MOST_TASKS; i++) assert_int_equal(tally.runs[i], i < count);
        }
        pool_free(pool);
    }
}

/* Can only finish on as many threads as there are tasks. Gives up after about ten seconds. */
static void meet_the_others(void *job, int task, int worker)
{
    (void)task;
    Tally *tally = job;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    tally->faults += sigismember(&blocked, SIGINT) != (worker > 0);
    tally->arrived++;
    for (int waits = 0; tally->arrived < tally->threads && waits < 10000; waits++) usleep(1000);
    tally->faults += tally->arrived < tally->threads;
}

TEST(sleeping_workers_wake_and_leave_signals_to_the_caller)
{
    Error error;
    Pool *pool = pool_create(MOST_THREADS, &error);
    assert_ok(pool, error);
    for (int loop = 0; loop < 3; loop++) {
        Tally tally = {.threads = MOST_THREADS};
        pool_run(pool, meet_the_others, &tally, MOST_THREADS);
        assert_int_equal(tally.faults, 0);
        usleep(30000);
    }
    pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_and_no_two_share_a_worker),
        cmocka_unit_test(sleeping_workers_wake_and_leave_signals_to_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
