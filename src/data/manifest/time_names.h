/* The names that other tools give to the columns that pick a part of a recording. */
#ifndef ASR_DATA_MANIFEST_TIME_NAMES_H
#define ASR_DATA_MANIFEST_TIME_NAMES_H

#include "base/text/lines.h"

typedef enum {
    ROLE_NONE, /* nothing to do with time */
    ROLE_START,
    ROLE_END,
    ROLE_DURATION,
    ROLE_OFFSET,  /* an end beside an onset, and otherwise a start */
    ROLE_UNKNOWN, /* sounds like a time, but we cannot tell which, or in what unit */
    ROLE_COUNT,
} TimeRole;

typedef enum { IN_UNSTATED, IN_SECONDS, IN_MILLISECONDS, IN_SAMPLES, IN_OTHER } TimeUnit;

typedef struct {
    TimeRole role;
    TimeUnit unit;
    bool is_onset;
    bool is_vague; /* "from", "to" and "length" name other things too */
} TimeName;

TimeName time_named(TextSpan name);

/* Whether the name alone shows that the column holds times, and which. */
bool time_is_known(TimeName name);

#endif
