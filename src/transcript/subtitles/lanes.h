/* Puts a passage's words into lanes, each of which is laid out as cues by itself. There is more
 * than one only where people talk at once, since their words could not be read in the order of
 * time. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_LANES_H
#define ASR_TRANSCRIPT_SUBTITLES_LANES_H

#include "transcript/segment.h"
#include "transcript/subtitles/pieces.h"

enum { MOST_LANES = 8 };

/* Fills empty lanes from segments that all have words, and whose speakers are their labels. The
 * pieces borrow from the segments. */
bool lanes_fill(const Segment *first, bool keeps_segments, CuePieces lanes[static MOST_LANES],
                Error *error);

#endif
