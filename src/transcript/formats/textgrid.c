/* Praat's TextGrid, with a tier of segments and a tier of words for each speaker or channel. The
 * intervals of a tier must cover the recording without gaps or overlaps, and Praat drops any that
 * has no length. */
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

static void append_tier(Buffer *out, int number, const char *label, const char *kind,
                        DeferredText *tier, int64_t end)
{
    tier_extend(tier, end, "");
    buffer_printf(out,
                  "    item [%d]:\n"
                  "        class = \"IntervalTier\"\n"
                  "        name = \"",
                  number);
    field_append_text(out, label, escapes);
    buffer_printf(out,
                  "%s%s\"\n"
                  "        xmin = 0\n"
                  "        xmax = %.3f\n"
                  "        intervals: size = %zu\n",
                  *label ? " " : "", kind, (double)end / 1000, tier->count);
    buffer_append(out, tier->text.data, tier->text.size);
    out->failed |= tier->text.failed;
}

/* Channels that have no other names keep their order, and their tiers even if they are silent. */
static void textgrid_begin(TranscriptWriter *writer)
{
    for (int i = 1; !writer->has_speakers && i <= writer->channel_count; i++) {
        char name[32];
        snprintf(name, sizeof name, CHANNEL_NAME, i);
        writer_voice(writer, name);
    }
}

static void textgrid_add(TranscriptWriter *writer, const asr_segment *segment)
{
    WriterChannel *kept = writer_voice(writer, writer->label);
    if (!kept) return;
    tier_add(&kept->segments, segment->start, segment->end, segment->text);
    for (const asr_word *word = segment->words; word; word = word->next) {
        tier_add(&kept->words, word->start, word->end, word->text);
    }
}

static void textgrid_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    if (!writer->voices.count) writer_voice(writer, NULL);
    if (writer->out.failed) return;
    WriterChannel *voices = (WriterChannel *)writer->kept_voices.data;
    int count = writer->voices.count;
    int64_t end = later(field_milliseconds(summary->duration), 1);
    for (int i = 0; i < count; i++)
        end = later(end, later(voices[i].segments.end, voices[i].words.end));
    buffer_printf(&writer->out,
                  "File type = \"ooTextFile\"\n"
                  "Object class = \"TextGrid\"\n\n"
                  "xmin = 0\n"
                  "xmax = %.3f\n"
                  "tiers? <exists>\n"
                  "size = %d\n"
                  "item []:\n",
                  (double)end / 1000, 2 * count);
    Buffer label = {0};
    for (int i = 0; i < count; i++) {
        size_t size = 0;
        const char *name = interner_get(&writer->voices, i, &size);
        buffer_truncate(&label, 0);
        buffer_append(&label, name, size);
        append_tier(&writer->out, 2 * i + 1, buffer_text(&label), "segments", &voices[i].segments,
                    end);
        append_tier(&writer->out, 2 * i + 2, buffer_text(&label), "words", &voices[i].words, end);
    }
    writer->out.failed |= label.failed;
    buffer_free(&label);
}

const Format format_textgrid = {{"textgrid", "TextGrid", .stands_alone = true},
                                .needs_word_times = true,
                                .begin = textgrid_begin,
                                .add = textgrid_add,
                                .end = textgrid_end};
