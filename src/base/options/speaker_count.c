#include "base/options/speaker_count.h"

#include <stdlib.h>
#include <string.h>

/* 0 unless a number in range is there. */
static int take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    long number = digits ? strtol(*text, NULL, 10) : 0;
    *text += digits;
    return number <= MAX_SPEAKERS ? (int)number : 0;
}

bool speaker_count_parse(const char *text, SpeakerCount *count, Error *error)
{
    *count = (SpeakerCount){1, MAX_SPEAKERS};
    if (strcmp(text, "auto") == 0) return true;
    const char *rest = text;
    count->least = count->most = take_number(&rest);
    if (*rest == '-') {
        rest++;
        count->most = take_number(&rest);
    }
    return (!*rest && count->least && count->least <= count->most) ||
           FAIL(error, ASR_ERROR_USAGE,
                "'%.40s' is not auto, a number from 1 to %d, or a range such as 2-4", text,
                MAX_SPEAKERS);
}
