#include "transcript/layout.h"

#include <string.h>

#include "base/options/option_text.h"

#define AS_PRESET(number) AS_LITERAL(number)
#define AS_LITERAL(number) #number
#define FIELD(kind, name) .type = (kind), .offset = offsetof(Layout, name)

static const Option options[] = {
    {{"line-length", 0, "N", AS_PRESET(DEFAULT_LINE_LENGTH),
      "most columns in a line of subtitles; 0 is no limit"},
     FIELD(OPTION_INT, line_length),
     .most = 1000},
    {{"line-count", 0, "N", AS_PRESET(DEFAULT_LINE_COUNT), "most lines in a cue; 0 is no limit"},
     FIELD(OPTION_INT, line_count),
     .most = 100},
    {{"min-duration", 0, "SECONDS", AS_PRESET(DEFAULT_MIN_DURATION), "of a cue"},
     FIELD(OPTION_REAL, min_duration),
     .most = 60},
    {{"max-duration", 0, "SECONDS", AS_PRESET(DEFAULT_MAX_DURATION), "of a cue; 0 is no limit"},
     FIELD(OPTION_REAL, max_duration),
     .most = 600},
    {{"reading-speed", 0, "N", AS_PRESET(DEFAULT_READING_SPEED),
      "most characters a second, where pauses allow; 0 is no limit"},
     FIELD(OPTION_REAL, reading_speed),
     .most = 1000},
    {{"cue-gap", 0, "SECONDS", AS_PRESET(DEFAULT_CUE_GAP), "least time between two cues"},
     FIELD(OPTION_REAL, cue_gap),
     .most = 1},
    {{"max-delay", 0, "SECONDS", AS_PRESET(DEFAULT_MAX_DELAY),
      "how long a cue may wait for the last to be read"},
     FIELD(OPTION_REAL, max_delay),
     .most = 5},
    {{"no-names", 0, NULL, NULL, "in srt, mark speakers only with dashes"},
     FIELD(OPTION_SWITCH, no_names)},
    {{"highlight", 0, NULL, NULL, "in ass, colour each word as it is spoken"},
     FIELD(OPTION_SWITCH, highlight)},
    {{"paragraph-pause", 0, "SECONDS", AS_PRESET(DEFAULT_PARAGRAPH_PAUSE),
      "a pause that begins a paragraph; 0 is none"},
     FIELD(OPTION_REAL, paragraph_pause),
     .most = 600},
    {{"doubtful", 0, "P", "0", "mark words that are less probable than this, such as 0.5"},
     FIELD(OPTION_REAL, doubtful),
     .most = 1},
};

const OptionTable layout_table = {options, COUNT_OF(options), sizeof(Layout)};

typedef enum { OF_LINES, OF_TIMES, OF_NAMES, OF_HIGHLIGHT, OF_PARAGRAPHS } LayoutPart;

static LayoutPart part_of(const Option *option)
{
    if (option->offset >= offsetof(Layout, paragraph_pause)) return OF_PARAGRAPHS;
    if (option->offset == offsetof(Layout, highlight)) return OF_HIGHLIGHT;
    if (option->offset == offsetof(Layout, no_names)) return OF_NAMES;
    return option->offset >= offsetof(Layout, min_duration) ? OF_TIMES : OF_LINES;
}

const Option *layout_option(const char *name)
{
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        if (strcmp(option->info.name, name) == 0) return option;
    }
    return NULL;
}

bool layout_set(Layout *layout, const char *name, const char *text, Error *error)
{
    if (!options_set(&layout_table, layout, name, text, error)) return false;
    layout->reflows |= part_of(layout_option(name)) <= OF_TIMES;
    return true;
}

bool format_heeds(const Format *format, const Option *option)
{
    const bool heeded[] = {[OF_LINES] = format->public.has_cues,
                           [OF_TIMES] = format->public.has_cues,
                           [OF_NAMES] = format == &format_srt,
                           [OF_HIGHLIGHT] = format == &format_ass,
                           [OF_PARAGRAPHS] = format->has_paragraphs};
    return heeded[part_of(option)];
}

static bool is_changed(const Layout *layout, const Option *option)
{
    return strcmp(option_text(option, layout).text, option_text(option, &DEFAULT_LAYOUT).text) != 0;
}

bool layout_check(const Layout *layout, const asr_format *const *formats, size_t count,
                  Error *error)
{
    static const char *const users[] = {[OF_LINES] = "srt, vtt or ass",
                                        [OF_TIMES] = "srt, vtt or ass",
                                        [OF_NAMES] = "srt",
                                        [OF_HIGHLIGHT] = "ass",
                                        [OF_PARAGRAPHS] = "md or docx"};
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        if (!is_changed(layout, option)) continue;
        size_t user = 0;
        while (user < count && !format_heeds(format_of(formats[user]), option)) user++;
        if (user == count) {
            return FAIL(error, ASR_ERROR_USAGE,
                        "--%s is for %s; choose that with -f, or leave it out", option->info.name,
                        users[part_of(option)]);
        }
        if (part_of(option) == OF_TIMES && !layout_makes_cues(layout)) {
            return FAIL(error, ASR_ERROR_USAGE,
                        "--%s has no effect where each segment is one cue, as with --reference or "
                        "no limit on lines; leave it out",
                        option->info.name);
        }
    }
    return !layout->max_duration || layout->min_duration <= layout->max_duration ||
           FAIL(error, ASR_ERROR_USAGE,
                "--min-duration (%g) cannot be more than --max-duration (%g)", layout->min_duration,
                layout->max_duration);
}
