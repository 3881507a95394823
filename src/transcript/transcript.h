/* All that was said in one recording, as a value. A TranscriptWriter takes the same parts one by
 * one, for a caller that should not hold them all. */
#ifndef ASR_TRANSCRIPT_TRANSCRIPT_H
#define ASR_TRANSCRIPT_TRANSCRIPT_H

#include "transcript/segment.h"

#define CHANNEL_NAME "Channel %d"

typedef asr_summary TranscriptSummary;

/* Owns its segments and strings. Start from {0}, and call transcript_free even after a failure. */
typedef struct {
    SegmentQueue segments; /* in order of their starts */
    int channel_count;     /* 0 unless they are labelled */
    TranscriptSummary summary;
    const char *audio, *id; /* its recording's path and id in a manifest; NULL where unknown */
    bool is_subtitles;      /* its segments were read from cues */
    size_t styled_cues;     /* how many of those lost italics, colours or a position */
} Transcript;

/* Both copy what they are given. `channel` counts from 1, and is 0 if they are not labelled. */
bool transcript_add(Transcript *transcript, const asr_segment *segment, int channel, Error *error);
bool transcript_end(Transcript *transcript, const TranscriptSummary *summary, Error *error);

/* Copies them. Either may be NULL. */
bool transcript_set_source(Transcript *transcript, const char *audio, const char *id, Error *error);

void transcript_free(Transcript *transcript);

#endif
