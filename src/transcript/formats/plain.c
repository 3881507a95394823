/* Lines and tab-separated tables, which have no quoting. */
#include <inttypes.h>

#include "base/text/cell.h"
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

static void end_with_text(Buffer *out, const char *text)
{
    field_append_text(out, text, NULL);
    buffer_append_text(out, "\n");
}

static void end_with_cell(Buffer *out, const char *text)
{
    field_append_cell(out, text);
    buffer_append_text(out, "\n");
}

static void append_label(Buffer *out, const char *label)
{
    if (!label) return;
    field_append_text(out, label, NULL);
    buffer_append_text(out, ": ");
}

/* The label is part of the cell, since it may be what a spreadsheet would obey. */
static void end_with_labelled_cell(Buffer *out, const char *label, const char *text)
{
    Buffer cell = {0};
    append_label(&cell, label);
    buffer_append_text(&cell, text);
    end_with_cell(out, buffer_text(&cell));
    out->failed |= cell.failed;
    buffer_free(&cell);
}

static void txt_add(TranscriptWriter *writer, const asr_segment *segment)
{
    WriterChannel *kept = writer_channel(writer);
    int rank = 0;
    for (const asr_alternative *other = segment->alternatives; other; other = other->next) {
        buffer_printf(&writer->out, "%d\t%.4f\t", ++rank, other->score);
        end_with_labelled_cell(&writer->out, writer->label, other->text);
        kept->listed_window = true;
        kept->listed_seek = segment->seek;
    }
    if (!kept->listed_window || kept->listed_seek != segment->seek) {
        append_label(&writer->out, writer->label);
        end_with_text(&writer->out, segment->text);
    }
}

static void tsv_begin(TranscriptWriter *writer)
{
    buffer_printf(&writer->out, "start\tend\t%s%stext\n", writer->channel_count ? "channel\t" : "",
                  writer->has_speakers ? "speaker\t" : "");
}

static void tsv_add(TranscriptWriter *writer, const asr_segment *segment)
{
    buffer_printf(&writer->out, "%" PRId64 "\t%" PRId64 "\t", field_milliseconds(segment->start),
                  field_milliseconds(segment->end));
    if (writer->channel) buffer_printf(&writer->out, "%d", writer->channel);
    if (writer->channel_count) buffer_append_text(&writer->out, "\t");
    if (writer->has_speakers) {
        field_append_cell(&writer->out, segment->speaker ? segment->speaker : "");
        buffer_append_text(&writer->out, "\t");
    }
    end_with_cell(&writer->out, segment->text);
}

static void row_begin(TranscriptWriter *writer)
{
    cell_append(&writer->out, writer->id);
    buffer_append_text(&writer->out, "\t");
}

/* Segments are joined as they are, since some scripts put no space between them. */
static void row_add(TranscriptWriter *writer, const asr_segment *segment)
{
    Buffer *text = &writer->channels->segments.text;
    if (writer->is_new_voice) {
        buffer_append_text(text, " ");
        append_label(text, writer->label);
    }
    buffer_append_text(text, segment->text);
}

static void row_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    (void)summary;
    end_with_cell(&writer->out, buffer_text(&writer->channels->segments.text));
}

const Format format_txt = {{"txt", .extension = "txt"}, .add = txt_add};
const Format format_tsv = {
    {"tsv", "tsv", .stands_alone = true}, .begin = tsv_begin, .add = tsv_add};
const Format format_row = {
    {"row", "tsv", .lists_failures = true}, .begin = row_begin, .add = row_add, .end = row_end};
