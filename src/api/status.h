/* Inside the library an Error is required; a caller's is optional. */
#ifndef ASR_API_STATUS_H
#define ASR_API_STATUS_H

#include "base/error.h"

static inline asr_status api_status(bool ok, const Error *cause, asr_error *error)
{
    if (ok) return ASR_OK;
    if (error) *error = *cause;
    return cause->status;
}

#endif
