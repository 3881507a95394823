/* Turns segments into cues as they arrive. A cue may join segments and borrow time from its
 * neighbours, so they are held until a passage is whole. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_SUBTITLER_H
#define ASR_TRANSCRIPT_SUBTITLES_SUBTITLER_H

#include "transcript/segment.h"
#include "transcript/subtitles/cue_layout.h"

/* Where cues go, in order of their starts. A cue lasts only for the call. */
typedef struct {
    const Layout *layout;
    bool shows_names; /* in the text, where they take room */
    void (*take)(void *user, const Subtitle *cue);
    void *user;
} CueSink;

/* Start from {0}. */
typedef struct {
    SegmentQueue passage;
    double passage_end;
    int64_t last_start, last_end; /* of the cues that have gone, in milliseconds */
    size_t cue_count;
    Buffer last_label; /* that a reader takes the next cue to have, unless it is named */
} Subtitler;

/* Segments come in order of their starts. `label` may be NULL, and a channel is named in every cue.
 */
bool subtitler_add(Subtitler *subtitler, const CueSink *sink, const asr_segment *segment,
                   const char *label, int channel, Error *error);

/* Gives the cues of what is held. They end by `duration`, unless the words do not. */
bool subtitler_end(Subtitler *subtitler, const CueSink *sink, double duration, Error *error);

void subtitler_free(Subtitler *subtitler);

#endif
