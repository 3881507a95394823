/* Lines and tab-separated tables, which have no quoting. */
#include <inttypes.h>

#include "cli/formats/fields.h"
#include "cli/formats/transcript.h"

static void end_with_text(Buffer *out, const char *text)
{
    field_append_text(out, text, NULL);
    buffer_append_text(out, "\n");
}

static void txt_add(Transcript *transcript, const asr_segment *segment)
{
    int rank = 0;
    for (const asr_alternative *other = segment->alternatives; other; other = other->next) {
        buffer_printf(&transcript->out, "%d\t%.4f\t", ++rank, other->score);
        end_with_text(&transcript->out, other->text);
        transcript->listed_window = true;
        transcript->listed_seek = segment->seek;
    }
    if (!transcript->listed_window || transcript->listed_seek != segment->seek) {
        end_with_text(&transcript->out, segment->text);
    }
}

static void tsv_begin(Transcript *transcript)
{
    buffer_append_text(&transcript->out, "start\tend\ttext\n");
}

static void tsv_add(Transcript *transcript, const asr_segment *segment)
{
    buffer_printf(&transcript->out, "%" PRId64 "\t%" PRId64 "\t",
                  field_milliseconds(segment->start), field_milliseconds(segment->end));
    end_with_text(&transcript->out, segment->text);
}

static void row_begin(Transcript *transcript)
{
    buffer_printf(&transcript->out, "%s\t", transcript->id);
}

/* Segments are joined as they are, since some scripts put no space between them. */
static void row_add(Transcript *transcript, const asr_segment *segment)
{
    buffer_append_text(&transcript->segments.text, segment->text);
}

static void row_end(Transcript *transcript, const Ending *ending)
{
    (void)ending;
    end_with_text(&transcript->out, buffer_text(&transcript->segments.text));
}

const Format format_txt = {"txt", "txt", .add = txt_add};
const Format format_tsv = {"tsv", "tsv", .begin = tsv_begin, .add = tsv_add};
const Format format_row = {"row", "tsv", .begin = row_begin, .add = row_add, .end = row_end};
