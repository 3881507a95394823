/* How a transcript is set out, in the formats that leave a choice. */
#ifndef ASR_TRANSCRIPT_LAYOUT_H
#define ASR_TRANSCRIPT_LAYOUT_H

#include <stdbool.h>

/* Times are in seconds, and a limit of 0 is none. */
typedef struct {
    int line_length; /* in columns */
    int line_count;
    double min_duration, max_duration;
    double reading_speed; /* in characters a second */
    double cue_gap;
    double max_delay;    /* of a cue after its speech; it may come half as much before */
    bool keeps_cues;     /* in place of all those: segments are cues, with their own line breaks */
    bool keeps_segments; /* they are an author's lines, and are joined only to be read in time */
    bool no_names;       /* in the text of cues */
    bool highlight;

    double paragraph_pause;
    double doubtful; /* words that are less probable are marked */
} Layout;

/* Broadcasters' usual rules. The shortest cue is 20 frames and the gap 2, at 24 a second. */
#define DEFAULT_LINE_LENGTH 42
#define DEFAULT_LINE_COUNT 2
#define DEFAULT_MIN_DURATION 0.834
#define DEFAULT_MAX_DURATION 7
#define DEFAULT_READING_SPEED 20
#define DEFAULT_CUE_GAP 0.084
#define DEFAULT_MAX_DELAY 0.5
#define DEFAULT_PARAGRAPH_PAUSE 2

#define DEFAULT_LAYOUT                                                                             \
    ((Layout){DEFAULT_LINE_LENGTH, DEFAULT_LINE_COUNT, DEFAULT_MIN_DURATION, DEFAULT_MAX_DURATION, \
              DEFAULT_READING_SPEED, DEFAULT_CUE_GAP, DEFAULT_MAX_DELAY,                           \
              .paragraph_pause = DEFAULT_PARAGRAPH_PAUSE})

/* Otherwise each segment is one cue, with its own times. */
static inline bool layout_makes_cues(const Layout *layout)
{
    return !layout->keeps_cues && (layout->line_length || layout->line_count);
}

#endif
