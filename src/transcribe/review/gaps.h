/* Gaps are short stretches of speech that a window's text passes over. Each is decoded alone, and
 * its text is put in only if the window's own audio bears it out there. */
#ifndef ASR_TRANSCRIBE_REVIEW_GAPS_H
#define ASR_TRANSCRIBE_REVIEW_GAPS_H

#include "transcribe/review/probe.h"

typedef struct {
    int token; /* that its text would come before */
    FrameRange frames;
} Gap;

/* More frames of speech than LONGEST_GAP get a window of their own. */
enum { MAX_GAPS = 6, LONGEST_GAP = 350 };

/* In order, among the first `count` tokens and, if the text has its `end` there, after them. The
 * arguments are as for guard_cover. */
int gaps_find(const Alignment *alignment, int count, bool end, const int *places, MelFrames mel,
              Gap *gaps);

/* Whether the words on either side of token `at` say it already, and were only placed badly. */
bool text_is_written(const Model *model, const Alignment *text, int at, const int32_t *tokens,
                     int count);

typedef enum {
    GAP_FILLED,
    GAP_EMPTY,   /* it has no words, or none that the text lacks */
    GAP_UNCLEAR, /* it may be speech, but no text for it could be trusted */
} GapOutcome;

/* A gap that is filled leaves the alignment with more tokens, which must be aligned again. */
GapOutcome gap_fill(Prober *prober, Slot *slot, Gap gap, Alignment *alignment);

#endif
