/* The one place that accepts, retries or drops a window's text. */
#ifndef ASR_TRANSCRIBE_REVIEW_REVIEW_H
#define ASR_TRANSCRIBE_REVIEW_REVIEW_H

#include "transcribe/live/live.h"
#include "transcribe/review/coverage.h"
#include "transcribe/review/gaps.h"

/* Tokens `first` to `end` - 1 of an alignment, which lie in these frames. */
typedef struct {
    int first, end;
    FrameRange frames;
} TextPart;

typedef enum {
    VERDICT_RETRY,     /* with the next attempt */
    VERDICT_UNCHECKED, /* the covered tokens stand, with any timestamps among them */
    VERDICT_CHECKED,   /* the parts stand, and have been aligned to the speech */
    VERDICT_STREAMED,  /* one part stands, which a streaming decoder has placed */
} VerdictKind;

typedef struct {
    VerdictKind kind;
    Attempt next;
    Coverage coverage;
    bool failed; /* the audio that is left has a failure against it */
    Alignment alignment;
    TextPart parts[2];
    int part_count;
    FrameRange left_out[MAX_GAPS + 1]; /* covered, with no text, although it may be speech */
    int left_out_count;
} Verdict;

typedef struct {
    Slot *slot;         /* which is not searching */
    DecodeResult *kept; /* see fallback_retries */
    const Live *live;   /* NULL unless the text is live */
    Prober *prober;     /* whose context's arena the verdict's alignment uses */
} Review;

/* Failures of the context are left there. */
bool review_window(const Review *review, Verdict *verdict, Error *error);

#endif
