/* New times for subtitles, whose text and layout stay as they are. */
#ifndef ASR_ALIGN_RETIME_H
#define ASR_ALIGN_RETIME_H

#include "align/reference.h"

/* For a timed reference that was read from subtitles. Gives a stretch for each of its `cues`, which
 * the caller frees. */
asr_range *retime_cues(const Reference *reference, Error *error);

/* Its file with those times, and nothing else changed. The caller frees it. */
char *retime_text(const Reference *reference, const asr_range *times, Error *error);

#endif
