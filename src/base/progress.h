/* Carries a caller's progress callback into slow work. */
#ifndef ASR_BASE_PROGRESS_H
#define ASR_BASE_PROGRESS_H

#include "base/error.h"

typedef struct {
    asr_progress *report; /* may be NULL */
    void *user;
} Progress;

/* For work that its user did not ask for by name. */
typedef struct {
    Progress progress;
    asr_notify *notify; /* may be NULL */
    void *user;
} Reporter;

static inline void reporter_notify(Reporter reporter, const char *line)
{
    if (reporter.notify) reporter.notify(reporter.user, line);
}

/* Fails with ASR_ERROR_CANCELLED if the callback asks to stop. */
static inline bool progress_report(Progress progress, const char *activity, uint64_t done,
                                   uint64_t total, Error *error)
{
    return !progress.report || progress.report(progress.user, activity, done, total) ||
           FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
}

#endif
