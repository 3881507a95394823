#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/text/utf8.h"

void error_set(Error *error, asr_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    /* Messages quote file names and content, which may hold line breaks or terminal escapes. */
    utf8_make_printable(error->message);
    error->status = status;
}

void error_prefix(Error *error, const char *format, ...)
{
    char prefix[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    Error cause = *error;
    error_set(error, cause.status, "%s: %s", prefix, cause.message);
}

void error_set_errno(Error *error, const char *path, const char *action)
{
    /* Unlike strerror_r, %m is the same in every C library. */
    error_set(error, errno == ENOMEM ? ASR_ERROR_MEMORY : ASR_ERROR_FILE, "%s: cannot %s: %m", path,
              action);
}
