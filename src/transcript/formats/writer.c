#include "transcript/formats/writer.h"

#include <stdlib.h>

int writer_channel_count(const TranscriptWriter *writer)
{
    return writer->channel_count ? writer->channel_count : 1;
}

WriterChannel *writer_channel(TranscriptWriter *writer)
{
    return &writer->channels[writer->channel ? writer->channel - 1 : 0];
}

/* Beginning late means that a recording that cannot be read leaves no output at all. */
static bool begin_once(TranscriptWriter *writer)
{
    if (writer->channels) return true;
    Error ignored;
    writer->channels =
        allocate((size_t)writer_channel_count(writer), sizeof(WriterChannel), &ignored);
    writer->out.failed |= !writer->channels;
    if (writer->channels && writer->format->begin) writer->format->begin(writer);
    return writer->channels != NULL;
}

void writer_add(TranscriptWriter *writer, const asr_segment *segment, int channel)
{
    if (!begin_once(writer)) return;
    writer->previous_channel = writer->channel;
    writer->channel = channel;
    writer->format->add(writer, segment);
    writer->segment_count++;
}

void writer_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    if (begin_once(writer) && writer->format->end) writer->format->end(writer, summary);
}

void writer_write(TranscriptWriter *writer, const Transcript *transcript)
{
    writer->channel_count = transcript->channel_count;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next)
        writer_add(writer, &segment->public, segment->channel);
    writer_end(writer, &transcript->summary);
}

bool writer_check(const TranscriptWriter *writer, Error *error)
{
    bool ok = buffer_check(&writer->out, error);
    for (int i = 0; ok && writer->channels && i < writer_channel_count(writer); i++) {
        const WriterChannel *kept = &writer->channels[i];
        ok = buffer_check(&kept->segments.text, error) && buffer_check(&kept->words.text, error);
    }
    return ok;
}

void writer_free(TranscriptWriter *writer)
{
    buffer_free(&writer->out);
    for (int i = 0; writer->channels && i < writer_channel_count(writer); i++) {
        buffer_free(&writer->channels[i].segments.text);
        buffer_free(&writer->channels[i].words.text);
    }
    free(writer->channels);
    for (WaitingCue *cue; (cue = writer->waiting); free(cue)) writer->waiting = cue->next;
}
