/* Carries a caller's callback into work that has more to say than how it ended. */
#ifndef ASR_BASE_NOTES_H
#define ASR_BASE_NOTES_H

#include "base/error.h"

/* A note with the status ASR_OK is a remark or a warning. Any other is a fault that was passed
 * over. It lasts for the call. */
typedef struct {
    void (*report)(void *user, const Error *note); /* may be NULL */
    void *user;
} Notes;

static inline void notes_report(Notes notes, const Error *note)
{
    if (notes.report) notes.report(notes.user, note);
}

#endif
