#ifndef ASR_API_TRANSCRIPT_H
#define ASR_API_TRANSCRIPT_H

#include "transcript/formats/format.h"

struct asr_transcript {
    Transcript value;
    bool is_aligned;          /* so that its segments are an author's lines */
    char *retimed;            /* the subtitles that it was aligned from, with their new times */
    const Format *own_format; /* of those */
};

/* Whether a transcript or a writer can have so many channels, and then take this segment. */
bool api_check_channels(int channels, Error *error);
bool api_check_segment(const asr_segment *segment, int channels, Error *error);

#endif
