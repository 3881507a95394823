#include "transcript/formats/writer.h"

#include <stdlib.h>
#include <string.h>

int writer_channel_count(const TranscriptWriter *writer)
{
    return writer->channel_count ? writer->channel_count : 1;
}

WriterChannel *writer_channel(TranscriptWriter *writer)
{
    return &writer->channels[writer->channel ? writer->channel - 1 : 0];
}

WriterChannel *writer_voice(TranscriptWriter *writer, const char *label)
{
    Error ignored;
    if (!label) label = "";
    int32_t number = interner_add(&writer->voices, label, strlen(label), &ignored);
    if ((size_t)number == writer->kept_voices.size / sizeof(WriterChannel))
        buffer_append(&writer->kept_voices, &(WriterChannel){0}, sizeof(WriterChannel));
    writer->out.failed |= number < 0 || writer->kept_voices.failed;
    return writer->out.failed ? NULL : (WriterChannel *)writer->kept_voices.data + number;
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

static void note_voice(TranscriptWriter *writer, const char *speaker, int channel)
{
    char name[32] = "";
    if (channel) snprintf(name, sizeof name, CHANNEL_NAME, channel);
    const char *label = speaker ? speaker : name;
    writer->is_new_voice =
        channel != writer->channel || strcmp(label, buffer_text(&writer->last_label)) != 0;
    writer->channel = channel;
    buffer_truncate(&writer->last_label, 0);
    buffer_append_text(&writer->last_label, label);
    writer->out.failed |= writer->last_label.failed;
    writer->label = writer->last_label.size ? writer->last_label.data : NULL;
}

void writer_add(TranscriptWriter *writer, const asr_segment *segment, int channel)
{
    if (!writer->channels && segment->speaker) writer->has_speakers = true;
    if (!begin_once(writer)) return;
    note_voice(writer, segment->speaker, channel);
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
        writer->has_speakers |= segment->public.speaker != NULL;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next)
        writer_add(writer, &segment->public, segment->public.channel);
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
    WriterChannel *voices = (WriterChannel *)writer->kept_voices.data;
    for (size_t i = 0; i < writer->kept_voices.size / sizeof *voices; i++) {
        buffer_free(&voices[i].segments.text);
        buffer_free(&voices[i].words.text);
    }
    buffer_free(&writer->kept_voices);
    interner_free(&writer->voices);
    buffer_free(&writer->last_label);
    subtitler_free(&writer->subtitler);
}

bool transcript_write(const Transcript *transcript, const Format *format, const Layout *layout,
                      Buffer *out, Error *error)
{
    TranscriptWriter writer = {.format = format,
                               .audio = transcript->audio ? transcript->audio : "",
                               .id = transcript->id,
                               .layout = layout ? *layout : DEFAULT_LAYOUT};
    if (!layout) writer.layout.keeps_cues = transcript->is_subtitles;
    writer_write(&writer, transcript);
    bool ok = writer_check(&writer, error);
    if (ok) buffer_append(out, buffer_text(&writer.out), writer.out.size);
    writer_free(&writer);
    return ok && buffer_check(out, error);
}
