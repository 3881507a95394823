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

static void append_label(Buffer *out, int channel)
{
    if (channel) buffer_printf(out, CHANNEL_NAME ": ", channel);
}

static void txt_add(Transcript *transcript, const asr_segment *segment)
{
    Track *track = transcript_track(transcript);
    int rank = 0;
    for (const asr_alternative *other = segment->alternatives; other; other = other->next) {
        buffer_printf(&transcript->out, "%d\t%.4f\t", ++rank, other->score);
        append_label(&transcript->out, transcript->channel);
        (transcript->channel ? end_with_text : end_with_cell)(&transcript->out, other->text);
        track->listed_window = true;
        track->listed_seek = segment->seek;
    }
    if (!track->listed_window || track->listed_seek != segment->seek) {
        append_label(&transcript->out, transcript->channel);
        end_with_text(&transcript->out, segment->text);
    }
}

static void tsv_begin(Transcript *transcript)
{
    buffer_printf(&transcript->out, "start\tend\t%stext\n",
                  transcript->channel_count ? "channel\t" : "");
}

static void tsv_add(Transcript *transcript, const asr_segment *segment)
{
    buffer_printf(&transcript->out, "%" PRId64 "\t%" PRId64 "\t",
                  field_milliseconds(segment->start), field_milliseconds(segment->end));
    if (transcript->channel) buffer_printf(&transcript->out, "%d\t", transcript->channel);
    end_with_cell(&transcript->out, segment->text);
}

static void row_begin(Transcript *transcript)
{
    cell_append(&transcript->out, transcript->id);
    buffer_append_text(&transcript->out, "\t");
}

/* Segments are joined as they are, since some scripts put no space between them. */
static void row_add(Transcript *transcript, const asr_segment *segment)
{
    Buffer *text = &transcript->tracks->segments.text;
    if (transcript->channel != transcript->previous_channel) {
        buffer_append_text(text, " ");
        append_label(text, transcript->channel);
    }
    buffer_append_text(text, segment->text);
}

static void row_end(Transcript *transcript, const Ending *ending)
{
    (void)ending;
    end_with_cell(&transcript->out, buffer_text(&transcript->tracks->segments.text));
}

const Format format_txt = {"txt", "txt", .add = txt_add};
const Format format_tsv = {"tsv", "tsv", .stands_alone = true, .begin = tsv_begin, .add = tsv_add};
const Format format_row = {
    "row", "tsv", .lists_failures = true, .begin = row_begin, .add = row_add, .end = row_end};
