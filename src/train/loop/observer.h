/* How training tells its caller what is happening, on the caller's thread. */
#ifndef ASR_TRAIN_LOOP_OBSERVER_H
#define ASR_TRAIN_LOOP_OBSERVER_H

#include <stdatomic.h>

#include "base/progress.h"
#include "train/loop/history.h"
#include "train/loop/schedule.h"

typedef enum {
    EVENT_BEGUN, /* or resumed; from here on an interruption saves before it returns */
    EVENT_UPDATED,
    EVENT_VALIDATING,
    EVENT_ORIGINAL_VALIDATED,
    EVENT_EPOCH_ENDED,
    EVENT_FINISHED, /* the only event of a run that had nothing left to do */
} TrainEvent;

typedef struct {
    const History *history;
    const Schedule *schedule;
    double progress; /* the share of the run that is done */
    double speed;    /* the task's work in a second, in this epoch */
} TrainStatus;

/* Only `progress` may be left out. */
typedef struct {
    void *user;
    void (*event)(void *user, TrainEvent event, const TrainStatus *status);
    void (*note)(void *user, const Error *line); /* a fact, a warning or a bad row */
    Progress progress;                           /* of the work before EVENT_BEGUN */
    const atomic_bool *interrupted;
} Observer;

#define NOTE(observer, ...)                                                                        \
    do {                                                                                           \
        Error noted;                                                                               \
        error_set(&noted, ASR_OK, __VA_ARGS__);                                                    \
        (observer)->note((observer)->user, &noted);                                                \
    } while (0)

#endif
