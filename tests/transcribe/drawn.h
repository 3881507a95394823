/* Speech and attention, drawn by hand. */
#ifndef ASR_TESTS_TRANSCRIBE_DRAWN_H
#define ASR_TESTS_TRANSCRIBE_DRAWN_H

#include "tests/transcribe/results.h"

enum { MOST_FRAMES = 3000, FRAMES_PER_MARK = 10 };

static float values[MOST_FRAMES];

/* Each character is 0.1 s: '#' is speech, '-' is speech 30 dB down, '?' is doubtful speech, and a
 * space is a pause. */
static inline MelFrames draw(const char *picture)
{
    static FrameMark marks[MOST_FRAMES];
    int count = (int)strlen(picture) * FRAMES_PER_MARK;
    for (int t = 0; t < count; t++) {
        char mark = picture[t / FRAMES_PER_MARK];
        marks[t] = (FrameMark){t, mark != ' ', mark == '?' ? 0.7f : 1};
        values[t] = (float)(mark == '#') * 7 + (float)(mark == '-') * 4 - 6;
    }
    return (MelFrames){values, count, 1, marks};
}

/* Appends tokens whose attention moves from one frame to another. */
static inline void attend(Alignment *alignment, int count, int from, int to, float focus)
{
    for (int i = 0; i < count; i++) {
        alignment->peaks[alignment->count] = from + (to - from) * i / MAX(count - 1, 1);
        alignment->frames[alignment->count] = alignment->peaks[alignment->count];
        alignment->lengths[alignment->count] = 30;
        alignment->focus[alignment->count++] = focus;
    }
}

#endif
