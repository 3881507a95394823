/* Praat's TextGrid, with a tier of segments and a tier of words for each channel. The intervals of
 * a tier must cover the recording without gaps or overlaps, and Praat drops any that has no length.
 */
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

static const Escape escapes[] = {{"\"", "\"\""}, {0}};

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Adds an interval from the tier's present end, unless that would have no length. */
static void tier_extend(DeferredText *tier, int64_t end, const char *text)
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

static void tier_add(DeferredText *tier, double start, double end, const char *text)
{
    tier_extend(tier, field_milliseconds(start), "");
    tier_extend(tier, later(field_milliseconds(end), tier->end + 1), text);
}

static void append_tier(Buffer *out, int number, const char *prefix, const char *name,
                        DeferredText *tier, int64_t end)
{
    tier_extend(tier, end, "");
    buffer_printf(out,
                  "    item [%d]:\n"
                  "        class = \"IntervalTier\"\n"
                  "        name = \"%s%s\"\n"
                  "        xmin = 0\n"
                  "        xmax = %.3f\n"
                  "        intervals: size = %zu\n",
                  number, prefix, name, (double)end / 1000, tier->count);
    buffer_append(out, tier->text.data, tier->text.size);
}

static void textgrid_add(TranscriptWriter *writer, const asr_segment *segment)
{
    WriterChannel *kept = writer_channel(writer);
    tier_add(&kept->segments, segment->start, segment->end, segment->text);
    for (const asr_word *word = segment->words; word; word = word->next) {
        tier_add(&kept->words, word->start, word->end, word->text);
    }
}

static void textgrid_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    WriterChannel *channels = writer->channels;
    int count = writer_channel_count(writer);
    int64_t end = later(field_milliseconds(summary->duration), 1);
    for (int i = 0; i < count; i++)
        end = later(end, later(channels[i].segments.end, channels[i].words.end));
    buffer_printf(&writer->out,
                  "File type = \"ooTextFile\"\n"
                  "Object class = \"TextGrid\"\n\n"
                  "xmin = 0\n"
                  "xmax = %.3f\n"
                  "tiers? <exists>\n"
                  "size = %d\n"
                  "item []:\n",
                  (double)end / 1000, 2 * count);
    for (int i = 0; i < count; i++) {
        char prefix[32] = "";
        if (writer->channel_count) snprintf(prefix, sizeof prefix, CHANNEL_NAME " ", i + 1);
        append_tier(&writer->out, 2 * i + 1, prefix, "segments", &channels[i].segments, end);
        append_tier(&writer->out, 2 * i + 2, prefix, "words", &channels[i].words, end);
    }
}

const Format format_textgrid = {"textgrid",           "TextGrid",          .needs_word_times = true,
                                .stands_alone = true, .add = textgrid_add, .end = textgrid_end};
