/* How a transcript is set out, in the formats that leave a choice. */
#ifndef ASR_TRANSCRIPT_LAYOUT_H
#define ASR_TRANSCRIPT_LAYOUT_H

#include <stdbool.h>

/* 0 is no limit. */
typedef struct {
    int line_length; /* in columns */
    int line_count;
    bool keeps_cues; /* each segment is a cue, with its own times and line breaks */
} Layout;

/* What the commands do unless they are told otherwise. */
#define DEFAULT_LAYOUT ((Layout){.line_length = 42, .line_count = 2})

/* Otherwise each segment is one cue. */
static inline bool layout_makes_cues(const Layout *layout)
{
    return !layout->keeps_cues && (layout->line_length || layout->line_count);
}

#endif
