/* Praat's TextGrid, with a tier of segments and a tier of words. The intervals of a tier must
 * cover the recording without gaps or overlaps, and Praat drops any that has no length. */
#include "cli/formats/fields.h"
#include "cli/formats/transcript.h"

static const Escape escapes[] = {{"\"", "\"\""}, {0}};

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Adds an interval from the tier's present end, unless that would have no length. */
static void tier_extend(Deferred *tier, int64_t end, const char *text)
{
    if (end <= tier->end) return;
    buffer_printf(&tier->text,
                  "        intervals [%zu]:\n"
                  "            xmin = %.3f\n"
                  "            xmax = %.3f\n"
                  "            text = \"",
                  ++tier->count, (double)tier->end / 1000, (double)end / 1000);
    field_append_text(&tier->text, text, escapes);
    buffer_append_text(&tier->text, "\"\n");
    tier->end = end;
}

static void tier_add(Deferred *tier, double start, double end, const char *text)
{
    tier_extend(tier, field_milliseconds(start), "");
    tier_extend(tier, later(field_milliseconds(end), tier->end + 1), text);
}

static void append_tier(Buffer *out, int number, const char *name, Deferred *tier, int64_t end)
{
    tier_extend(tier, end, "");
    buffer_printf(out,
                  "    item [%d]:\n"
                  "        class = \"IntervalTier\"\n"
                  "        name = \"%s\"\n"
                  "        xmin = 0\n"
                  "        xmax = %.3f\n"
                  "        intervals: size = %zu\n",
                  number, name, (double)end / 1000, tier->count);
    buffer_append(out, tier->text.data, tier->text.size);
}

static void textgrid_add(Transcript *transcript, const asr_segment *segment)
{
    tier_add(&transcript->segments, segment->start, segment->end, segment->text);
    for (const asr_word *word = segment->words; word; word = word->next) {
        tier_add(&transcript->words, word->start, word->end, word->text);
    }
}

static void textgrid_end(Transcript *transcript, const Ending *ending)
{
    int64_t end = later(later(transcript->segments.end, transcript->words.end),
                        later(field_milliseconds(ending->duration), 1));
    buffer_printf(&transcript->out,
                  "File type = \"ooTextFile\"\n"
                  "Object class = \"TextGrid\"\n\n"
                  "xmin = 0\n"
                  "xmax = %.3f\n"
                  "tiers? <exists>\n"
                  "size = 2\n"
                  "item []:\n",
                  (double)end / 1000);
    append_tier(&transcript->out, 1, "segments", &transcript->segments, end);
    append_tier(&transcript->out, 2, "words", &transcript->words, end);
}

const Format format_textgrid = {"textgrid", "TextGrid", .needs_word_times = true,
                                .add = textgrid_add, .end = textgrid_end};
