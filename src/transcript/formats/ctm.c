/* NIST's CTM: "recording channel start duration word confidence". */
#include <math.h>

#include "text/one_line.h"
#include "transcript/fit_words.h"
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

/* sclite wants the channels one after another, so all but the first wait for the end. */
static void add_words(TranscriptWriter *writer, const asr_word *words)
{
    int channel = writer->channel ? writer->channel : 1;
    Buffer *out = channel == 1 ? &writer->out : &writer_channel(writer)->words.text;
    for (const asr_word *word = words; word; word = word->next) {
        if (one_line_is_blank(word->text)) continue;
        int64_t start = field_milliseconds(word->start), end = field_milliseconds(word->end);
        field_append_recording(out, writer->id, writer->audio);
        buffer_printf(out, " %d %.3f %.3f ", channel, (double)start / 1000,
                      end > start ? (double)(end - start) / 1000 : 0);
        field_append_token(out, word->text);
        if (!isnan(word->probability)) buffer_printf(out, " %.3f", word->probability);
        buffer_append_text(out, "\n");
    }
}

static void ctm_add(TranscriptWriter *writer, const asr_segment *segment)
{
    Error ignored;
    Segment *timed = segment_copy_with_words(segment, &ignored);
    writer->out.failed |= !timed;
    if (timed) add_words(writer, timed->public.words);
    segment_free(timed);
}

static void ctm_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    (void)summary;
    for (int i = 1; i < writer->channel_count; i++)
        buffer_append_text(&writer->out, buffer_text(&writer->channels[i].words.text));
}

const Format format_ctm = {
    {"ctm", .extension = "ctm"}, .needs_word_times = true, .add = ctm_add, .end = ctm_end};
