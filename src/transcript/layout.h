/* How a transcript is set out, in the formats that leave a choice. */
#ifndef ASR_TRANSCRIPT_LAYOUT_H
#define ASR_TRANSCRIPT_LAYOUT_H

#include "base/options/options.h"
#include "transcript/formats/format.h"

/* Times are in seconds, and a limit of 0 is none. */
typedef struct asr_layout {
    int line_length; /* in columns */
    int line_count;
    double min_duration, max_duration;
    double reading_speed; /* in characters a second */
    double cue_gap;
    double max_delay;    /* of a cue after its speech; it may come half as much before */
    bool keeps_cues;     /* in place of all those: segments are cues, with their own line breaks */
    bool keeps_segments; /* they are an author's lines, and are joined only to be read in time */
    bool reflows;        /* its user wants new cues, even for subtitles that were read */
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

/* The options that set one, none of which is a text. */
extern const OptionTable layout_table;

/* As options_set. A rule of lines or times also sets `reflows`. */
bool layout_set(Layout *layout, const char *name, const char *text, Error *error);

/* NULL if there is none of that name. */
const Option *layout_option(const char *name);

bool format_heeds(const Format *format, const Option *option);

/* Fails with ASR_ERROR_USAGE for a value that none of the formats would heed, or that cannot go
 * with another. */
bool layout_check(const Layout *layout, const asr_format *const *formats, size_t count,
                  Error *error);

#endif
