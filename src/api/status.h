/* What every entry to the library does for its caller. */
#ifndef ASR_API_STATUS_H
#define ASR_API_STATUS_H

#include <locale.h>

#include "base/notes.h"

/* Inside the library an Error is required; a caller's is optional. */
static inline asr_status api_status(bool ok, const Error *cause, asr_error *error)
{
    if (ok) return ASR_OK;
    if (error) *error = *cause;
    return cause->status;
}

typedef struct {
    asr_notify *notify; /* may be NULL */
    void *user;
} Notifier;

static inline void notifier_report(void *user, const Error *note)
{
    const Notifier *notifier = user;
    if (notifier->notify) notifier->notify(notifier->user, note->message);
}

static inline locale_t plain_locale_begin(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    return plain ? uselocale(plain) : NULL;
}

static inline void plain_locale_end(const locale_t *host)
{
    if (*host) freelocale(uselocale(*host));
}

/* Until the end of the block, since the caller's locale may write a decimal comma. */
#define USE_PLAIN_LOCALE                                                                           \
    __attribute__((cleanup(plain_locale_end), unused)) locale_t host_locale = plain_locale_begin()

#endif
