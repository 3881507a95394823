/* The lock on one download, which Hugging Face's own client respects too: flock, or where the file
 * system has none, the very existence of the lock file. */
#ifndef ASR_STORE_HUB_LOCK_H
#define ASR_STORE_HUB_LOCK_H

#include <pthread.h>
#include <semaphore.h>

#include "base/progress.h"

typedef struct {
    const char *path;
    int descriptor;
    bool soft, beating;
    pthread_t heart; /* touches a soft lock, to show other machines that its holder lives */
    sem_t released;
} HubLock;

/* Waits for as long as the holder shows signs of life. A change to `work`, the file that the lock
 * guards, is one. */
bool hub_lock_take(HubLock *lock, const char *path, const char *work, Progress progress,
                   Error *error);
void hub_lock_release(HubLock *lock);

#endif
