/* What the caller learns of a preparation, and how it stops one. */
#ifndef ASR_PREPARE_OBSERVER_H
#define ASR_PREPARE_OBSERVER_H

#include <stdatomic.h>

#include "base/notes.h"
#include "base/progress.h"

/* Any part may be left out. The callbacks are called on the thread that started the work. */
typedef struct {
    Notes notes;
    Progress loading; /* of the model */
    void (*advance)(void *user, const char *activity, double fraction, const char *detail);
    /* Gets the recogniser, for asr_recognizer_interrupt, and NULL before that is freed. */
    void (*lend_recognizer)(void *user, asr_recognizer *recognizer);
    void *user;
    const atomic_bool *stop; /* heeded after each recording */
} PrepareObserver;

#endif
