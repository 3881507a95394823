/* Divides pieces into the cues and lines of subtitles. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_CUE_LAYOUT_H
#define ASR_TRANSCRIPT_SUBTITLES_CUE_LAYOUT_H

#include "transcript/subtitles/cue_timing.h"

/* What marks a line's speaker: the name and then the first, or else the second. */
#define AFTER_NAME ": "
#define SPEAKER_DASH "- "

/* Whether a cue that begins with the piece has a name in its text, if the format shows names. */
bool cue_needs_name(const CuePiece *first, bool is_shared);

/* Marks the ends of the measured pieces' lines, and appends a timed Subtitle to `cues` for each
 * cue. */
bool cue_layout(CuePieces *pieces, const Layout *layout, const CueClock *clock, bool shows_names,
                Buffer *cues, Error *error);

#endif
