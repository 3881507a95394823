#include "transcribe/review/left_out.h"

#include "frontend/features/log_mel.h"
#include "transcript/ranges.h"

void left_out_add(Buffer *ranges, MelFrames mel, double start)
{
    for (int begin = 0; begin < mel.count; begin++) {
        if (!mel.marks[begin].spoken) continue;
        int last = begin;
        while (last + 1 < mel.count && mel.marks[last + 1].spoken &&
               mel.marks[last + 1].source == mel.marks[last].source + 1)
            last++;
        ranges_add(
            ranges,
            (asr_range){start + (double)mel.marks[begin].source / MEL_FRAMES_PER_SECOND,
                        start + (double)(mel.marks[last].source + 1) / MEL_FRAMES_PER_SECOND});
        begin = last;
    }
}
