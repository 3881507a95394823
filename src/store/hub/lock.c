#include "store/hub/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum { POLL_MICROSECONDS = 50000, BEAT_SECONDS = 2 };

/* Seconds without a sign of life. A lock that names no holder is most often what flock left. */
enum { SIGNED_PATIENCE = 30, UNSIGNED_PATIENCE = 5 };

/* A holder may delete the lock file on release, and a lock on that file excludes nobody. */
static bool is_still_named(const HubLock *lock)
{
    struct stat held, named;
    return fstat(lock->descriptor, &held) == 0 && stat(lock->path, &named) == 0 &&
           held.st_ino == named.st_ino;
}

/* ---- Without flock ---- */

static void *beat(void *user)
{
    HubLock *lock = user;
    for (;;) {
        struct timespec next = {.tv_sec = time(NULL) + BEAT_SECONDS};
        if (sem_timedwait(&lock->released, &next) == 0) return NULL;
        futimens(lock->descriptor, NULL);
    }
}

/* The process and the machine, a line each, as Python's filelock writes them. */
static void sign(HubLock *lock)
{
    struct utsname machine = {0};
    uname(&machine);
    dprintf(lock->descriptor, "%d\n%s\n", (int)getpid(), machine.nodename);
    fsync(lock->descriptor);
    lock->soft = true;
    sem_init(&lock->released, 0, 0);
    lock->beating = pthread_create(&lock->heart, NULL, beat, lock) == 0;
}

static bool holder_is_dead(char *signature)
{
    struct utsname machine;
    char *name = NULL;
    long holder = strtol(signature, &name, 10);
    if (holder <= 0 || holder > INT_MAX || *name++ != '\n' || uname(&machine) != 0) return false;
    name[strcspn(name, "\n")] = '\0';
    return strcmp(name, machine.nodename) == 0 && kill((pid_t)holder, 0) != 0 && errno == ESRCH;
}

/* A time in the future must not keep a lock for ever. */
static bool changed_within(const char *path, int seconds)
{
    struct stat status;
    return stat(path, &status) == 0 && fabs(difftime(time(NULL), status.st_mtime)) <= seconds;
}

static bool is_abandoned(const HubLock *lock, const char *work)
{
    char signature[256] = "";
    bool is_signed = read(lock->descriptor, signature, sizeof signature - 1) > 0;
    int patience = is_signed ? SIGNED_PATIENCE : UNSIGNED_PATIENCE;
    return holder_is_dead(signature) ||
           (!changed_within(lock->path, patience) && !changed_within(work, patience));
}

/* ---- Taking it ---- */

/* Leaves the descriptor for the caller to close. */
static bool try_once(HubLock *lock, const char *work, bool *taken, Error *error)
{
    lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool created = lock->descriptor >= 0;
    if (!created && errno == EEXIST) {
        lock->descriptor = open(lock->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (lock->descriptor < 0 && errno == ENOENT) return true;
    }
    if (lock->descriptor < 0) return FAIL_ERRNO(error, lock->path, "lock");
    if (flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0) {
        *taken = is_still_named(lock);
        return true;
    }
    if (errno == EWOULDBLOCK || errno == EINTR) return true;
    /* File systems have many ways to say that they have no flock. */
    *taken = created;
    if (created) sign(lock);
    return created || !is_abandoned(lock, work) || !is_still_named(lock) ||
           unlink(lock->path) == 0 || errno == ENOENT ||
           FAIL_ERRNO(error, lock->path, "remove the abandoned lock");
}

bool hub_lock_take(HubLock *lock, const char *path, const char *work, Progress progress,
                   Error *error)
{
    *lock = (HubLock){.path = path};
    for (bool ok = folder_create_parent(path, error), taken = false; ok;) {
        ok = try_once(lock, work, &taken, error);
        if (taken) return true;
        if (lock->descriptor >= 0) close(lock->descriptor);
        ok = ok && progress_report(progress, "waiting for another download", 0, 0, error);
        if (ok) usleep(POLL_MICROSECONDS);
    }
    return false;
}

void hub_lock_release(HubLock *lock)
{
    if (lock->soft) {
        sem_post(&lock->released);
        if (lock->beating) pthread_join(lock->heart, NULL);
        sem_destroy(&lock->released);
        if (is_still_named(lock)) unlink(lock->path);
    }
    close(lock->descriptor);
}
