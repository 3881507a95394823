#include "transcript/ranges.h"

#include <math.h>
#include <string.h>

#define NEAR 1.0 /* seconds */

void ranges_add(Buffer *ranges, asr_range range)
{
    size_t count = ranges_count(ranges), end = count;
    if (!buffer_extend(ranges, sizeof range)) return;
    asr_range *items = (asr_range *)ranges->data;
    while (end && items[end - 1].start >= range.end + NEAR) end--;
    size_t first = end;
    for (; first && items[first - 1].end > range.start - NEAR; first--)
        range = (asr_range){fmin(range.start, items[first - 1].start),
                            fmax(range.end, items[first - 1].end)};
    memmove(items + first + 1, items + end, (count - end) * sizeof range);
    items[first] = range;
    buffer_truncate(ranges, (first + 1 + count - end) * sizeof range);
}

bool ranges_hold(const Buffer *ranges, asr_range range)
{
    const asr_range *items = (const asr_range *)ranges->data;
    size_t after = ranges_count(ranges);
    while (after && items[after - 1].start > range.start) after--;
    return after && items[after - 1].end >= range.end;
}
