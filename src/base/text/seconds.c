#include "base/text/seconds.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static bool may_be_thousands(const char *text, char mark)
{
    size_t whole = strspn(text, DIGITS);
    return text[0] != '0' && whole >= 1 && whole <= 3 && text[whole] == mark &&
           strspn(text + whole + 1, DIGITS) == 3;
}

bool time_parse(TextSpan text, bool decimal_commas, double per_second, double *seconds)
{
    char copy[64];
    if (!text.size || text.size >= sizeof copy) return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    if (copy[strspn(copy, DIGITS ".,:eE+-")]) return false;
    if (!decimal_commas && may_be_thousands(copy, ',')) return false;
    /* Counts are often in the thousands, and seldom have fractions. */
    if (decimal_commas && per_second != 1 &&
        (may_be_thousands(copy, ',') || may_be_thousands(copy, '.')))
        return false;
    char *comma = strchr(copy, ',');
    if (comma) *comma = '.';

    *seconds = 0;
    char *part = copy;
    for (int colons = 0; colons <= 2; colons++) {
        char *end = NULL;
        double value = strtod(part, &end);
        if (end == part || *part == '-' || (colons && value >= 60)) return false;
        *seconds = *seconds * 60 + value;
        if (!*end) return (*seconds /= per_second) <= SECONDS_MAX;
        if (*end != ':' || per_second != 1 || end != part + strspn(part, DIGITS)) return false;
        part = end + 1;
    }
    return false;
}

bool seconds_parse(TextSpan text, bool decimal_commas, double *seconds)
{
    return time_parse(text, decimal_commas, 1, seconds);
}
