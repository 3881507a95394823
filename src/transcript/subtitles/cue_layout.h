/* Divides a segment's words into the cues and lines of subtitles. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_CUE_LAYOUT_H
#define ASR_TRANSCRIPT_SUBTITLES_CUE_LAYOUT_H

#include "base/buffer.h"
#include "transcript/layout.h"

typedef struct {
    const asr_word *word; /* never blank */
    bool is_spaced;       /* from the word before it */
    size_t width;
    bool ends_line, ends_cue;
} PlacedWord;

/* Leaves `indent` columns free on each cue's first line. The caller frees the result, which is NULL
 * if memory ran out. */
PlacedWord *cue_layout(const asr_word *words, Layout limits, size_t indent, size_t *count);

#endif
