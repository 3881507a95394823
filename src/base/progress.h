/* Carries a caller's progress callback into slow work. */
#ifndef ASR_BASE_PROGRESS_H
#define ASR_BASE_PROGRESS_H

#include "base/error.h"

typedef struct {
    asr_progress *report; /* may be NULL */
    void *user;
} Progress;

/* Fails with ASR_ERROR_CANCELLED if the callback asks to stop. */
static inline bool progress_report(Progress progress, const char *activity, uint64_t done,
                                   uint64_t total, Error *error)
{
    return !progress.report || progress.report(progress.user, activity, done, total) ||
           FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
}

#endif
