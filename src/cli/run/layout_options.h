/* The options that set a transcript out. */
#ifndef ASR_CLI_RUN_LAYOUT_OPTIONS_H
#define ASR_CLI_RUN_LAYOUT_OPTIONS_H

#include "cli/command.h"
#include "server/layout_rules.h"
#include "transcript/formats/format.h"
#include "transcript/layout.h"

#define AS_PRESET(number) AS_LITERAL(number)
#define AS_LITERAL(number) #number

/* Rows of a table whose struct has a Layout at the offset `base`. */
/* clang-format off */
#define LAYOUT_FLAG(base, kind, name) .type = (kind), .offset = (base) + offsetof(Layout, name)
#define LAYOUT_OPTIONS(base)                                                                       \
    {{"line-length", 0, "N", AS_PRESET(DEFAULT_LINE_LENGTH),                                       \
      "most columns in a line of subtitles; 0 is no limit"},                                       \
     LAYOUT_FLAG(base, OPTION_INT, line_length), .most = 1000},                                    \
    {{"line-count", 0, "N", AS_PRESET(DEFAULT_LINE_COUNT),                                         \
      "most lines in a cue; 0 is no limit"},                                                       \
     LAYOUT_FLAG(base, OPTION_INT, line_count), .most = 100},                                      \
    {{"min-duration", 0, "SECONDS", AS_PRESET(DEFAULT_MIN_DURATION), "of a cue"},                  \
     LAYOUT_FLAG(base, OPTION_REAL, min_duration), .most = 60},                                    \
    {{"max-duration", 0, "SECONDS", AS_PRESET(DEFAULT_MAX_DURATION), "of a cue; 0 is no limit"},   \
     LAYOUT_FLAG(base, OPTION_REAL, max_duration), .most = 600},                                   \
    {{"reading-speed", 0, "N", AS_PRESET(DEFAULT_READING_SPEED),                                   \
      "most characters a second, where pauses allow; 0 is no limit"},                              \
     LAYOUT_FLAG(base, OPTION_REAL, reading_speed), .most = 1000},                                 \
    {{"cue-gap", 0, "SECONDS", AS_PRESET(DEFAULT_CUE_GAP), "least time between two cues"},         \
     LAYOUT_FLAG(base, OPTION_REAL, cue_gap), .most = 1},                                          \
    {{"max-delay", 0, "SECONDS", AS_PRESET(DEFAULT_MAX_DELAY),                                     \
      "how long a cue may wait for the last to be read"},                                          \
     LAYOUT_FLAG(base, OPTION_REAL, max_delay), .most = 5},                                        \
    {{"no-names", 0, NULL, NULL, "in srt, mark speakers only with dashes"},                        \
     LAYOUT_FLAG(base, OPTION_SWITCH, no_names)},                                                  \
    {{"highlight", 0, NULL, NULL, "in ass, colour each word as it is spoken"},                     \
     LAYOUT_FLAG(base, OPTION_SWITCH, highlight)},                                                 \
    {{"paragraph-pause", 0, "SECONDS", AS_PRESET(DEFAULT_PARAGRAPH_PAUSE),                         \
      "a pause that begins a paragraph; 0 is none"},                                               \
     LAYOUT_FLAG(base, OPTION_REAL, paragraph_pause), .most = 600},                                \
    {{"doubtful", 0, "P", "0", "mark words that are less probable than this, such as 0.5"},        \
     LAYOUT_FLAG(base, OPTION_REAL, doubtful), .most = 1}
/* clang-format on */

/* Fails with ASR_ERROR_USAGE for a value that none of the formats would heed, or that cannot go
 * with another. */
bool layout_check(const Layout *layout, const Format *const *formats, size_t count, Error *error);

/* For the exports of a server's page. */
extern const LayoutRules layout_rules;

/* Mixes in the values that the format heeds. */
uint64_t layout_fingerprint(uint64_t seed, const Layout *layout, const Format *format);

/* Whether an option that divides or times cues was typed, even with its default. */
bool layout_of_cues_was_typed(const Arguments *arguments);

#endif
