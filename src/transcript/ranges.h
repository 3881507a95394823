/* A list of stretches of a recording, as a Buffer of asr_range. */
#ifndef ASR_TRANSCRIPT_RANGES_H
#define ASR_TRANSCRIPT_RANGES_H

#include "base/buffer.h"

/* Keeps the list in order, and joins stretches that are less than a second apart. */
void ranges_add(Buffer *ranges, asr_range range);

/* Whether one of them covers it. */
bool ranges_hold(const Buffer *ranges, asr_range range);

static inline size_t ranges_count(const Buffer *ranges)
{
    return ranges->size / sizeof(asr_range);
}

#endif
