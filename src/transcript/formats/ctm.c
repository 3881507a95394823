/* NIST's CTM: "recording channel start duration word confidence". */
#include "base/path.h"
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

/* Spaces separate fields, and two semicolons begin a comment. */
static const Escape escapes[] = {{" ", "_"}, {";;", "__"}, {0}};

static void append_recording(Buffer *out, const TranscriptWriter *writer)
{
    Buffer name = {0};
    if (writer->id) {
        buffer_append_text(&name, writer->id);
    } else {
        const char *file = path_name(writer->audio);
        buffer_append(&name, file, path_stem_length(file));
    }
    const char *text = buffer_text(&name);
    field_append_text(out, field_is_blank(text) ? "_" : text, escapes);
    out->failed |= name.failed;
    buffer_free(&name);
}

/* sclite wants the channels one after another, so all but the first wait for the end. */
static void ctm_add(TranscriptWriter *writer, const asr_segment *segment)
{
    int channel = writer->channel ? writer->channel : 1;
    Buffer *out = channel == 1 ? &writer->out : &writer_channel(writer)->words.text;
    for (const asr_word *word = segment->words; word; word = word->next) {
        if (field_is_blank(word->text)) continue;
        int64_t start = field_milliseconds(word->start), end = field_milliseconds(word->end);
        append_recording(out, writer);
        buffer_printf(out, " %d %.3f %.3f ", channel, (double)start / 1000,
                      end > start ? (double)(end - start) / 1000 : 0);
        field_append_text(out, word->text, escapes);
        buffer_printf(out, " %.3f\n", word->probability);
    }
}

static void ctm_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    (void)summary;
    for (int i = 1; i < writer->channel_count; i++)
        buffer_append_text(&writer->out, buffer_text(&writer->channels[i].words.text));
}

const Format format_ctm = {"ctm", "ctm", .needs_word_times = true, .add = ctm_add, .end = ctm_end};
