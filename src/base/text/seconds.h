/* Times as people write them. */
#ifndef ASR_BASE_TEXT_SECONDS_H
#define ASR_BASE_TEXT_SECONDS_H

#include "base/text/lines.h"

#define SECONDS_MAX 1e7

/* Reads 62.5, 62,5, 6.25e1, 1:02.5 or 0:01:02,500, from 0 to SECONDS_MAX. 1,234 could be either of
 * two numbers, and is refused unless the file is known to have `decimal_commas`. */
bool seconds_parse(TextSpan text, bool decimal_commas, double *seconds);

/* The same for a count of some smaller unit, which has no colons. */
bool time_parse(TextSpan text, bool decimal_commas, double per_second, double *seconds);

#endif
