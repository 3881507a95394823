/* NIST's RTTM: a line for each turn, with its start, its duration and its speaker. */
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

static void append_turn(Buffer *out, const TranscriptWriter *writer, asr_turn turn)
{
    int64_t start = field_milliseconds(turn.start), end = field_milliseconds(turn.end);
    if (end <= start) return;
    buffer_append_text(out, "SPEAKER ");
    field_append_recording(out, writer->id, writer->audio);
    buffer_printf(out, " 1 %.3f %.3f <NA> <NA> ", (double)start / 1000,
                  (double)(end - start) / 1000);
    field_append_token(out, turn.speaker ? turn.speaker : "<NA>");
    buffer_append_text(out, " <NA> <NA>\n");
}

/* Segments stand in for turns if the end brings none. */
static void rttm_add(TranscriptWriter *writer, const asr_segment *segment)
{
    append_turn(&writer->channels->segments.text, writer,
                (asr_turn){segment->start, segment->end, writer->label});
}

static void rttm_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    if (!summary->turn_count)
        buffer_append_text(&writer->out, buffer_text(&writer->channels->segments.text));
    for (size_t i = 0; i < summary->turn_count; i++)
        append_turn(&writer->out, writer, summary->turns[i]);
}

const Format format_rttm = {
    {"rttm", "rttm", .needs_speakers = true}, .add = rttm_add, .end = rttm_end};
