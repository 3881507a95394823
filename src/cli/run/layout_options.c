#include "cli/run/layout_options.h"

#include <string.h>

#include "base/options/option_text.h"
#include "base/random.h"
#include "cli/files/fingerprint.h"

static const Option options[] = {LAYOUT_OPTIONS(0)};

typedef enum { OF_LINES, OF_TIMES, OF_NAMES, OF_HIGHLIGHT, OF_PARAGRAPHS } LayoutPart;

static LayoutPart part_of(const Option *option)
{
    if (option->offset >= offsetof(Layout, paragraph_pause)) return OF_PARAGRAPHS;
    if (option->offset == offsetof(Layout, highlight)) return OF_HIGHLIGHT;
    if (option->offset == offsetof(Layout, no_names)) return OF_NAMES;
    return option->offset >= offsetof(Layout, min_duration) ? OF_TIMES : OF_LINES;
}

static bool heeds(const Format *format, const Option *option)
{
    const bool heeded[] = {[OF_LINES] = format->has_cues,
                           [OF_TIMES] = format->has_cues,
                           [OF_NAMES] = format == &format_srt,
                           [OF_HIGHLIGHT] = format == &format_ass,
                           [OF_PARAGRAPHS] = format->has_paragraphs};
    return heeded[part_of(option)];
}

static bool is_changed(const Layout *layout, const Option *option)
{
    return strcmp(option_text(option, layout).text, option_text(option, &DEFAULT_LAYOUT).text) != 0;
}

bool layout_check(const Layout *layout, const Format *const *formats, size_t count, Error *error)
{
    static const char *const users[] = {[OF_LINES] = "srt, vtt or ass",
                                        [OF_TIMES] = "srt, vtt or ass",
                                        [OF_NAMES] = "srt",
                                        [OF_HIGHLIGHT] = "ass",
                                        [OF_PARAGRAPHS] = "md or docx"};
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        if (!is_changed(layout, option)) continue;
        size_t user = 0;
        while (user < count && !heeds(formats[user], option)) user++;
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

const LayoutRules layout_rules = {
    {options, COUNT_OF(options), sizeof(Layout)}, heeds, layout_check};

/* A default adds nothing, so that a new option does not have finished outputs redone. */
uint64_t layout_fingerprint(uint64_t seed, const Layout *layout, const Format *format)
{
    if (format->has_cues)
        seed = random_mix(random_mix(seed, layout->line_length), layout->line_count);
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        if (part_of(option) == OF_LINES || !heeds(format, option) || !is_changed(layout, option))
            continue;
        seed = fingerprint_text(fingerprint_text(seed, option->info.name),
                                option_text(option, layout).text);
    }
    return seed;
}

bool layout_of_cues_was_typed(const Arguments *arguments)
{
    for (const Option *option = options; option < options + COUNT_OF(options); option++) {
        if (part_of(option) <= OF_TIMES && arguments_typed(arguments, option->info.name))
            return true;
    }
    return false;
}
