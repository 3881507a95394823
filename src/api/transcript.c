#include "api/transcript.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/status.h"
#include "base/text/seconds.h"
#include "transcript/formats/fields.h"
#include "transcript/layout.h"
#include "transcript/readers/read.h"
#include "transcript/readers/sources.h"

bool api_check_channels(int channels, Error *error)
{
    return (channels >= 0 && channels <= TRANSCRIPT_MAX_CHANNELS) ||
           FAIL(error, ASR_ERROR_USAGE, "a transcript has from 0 to %d channels, not %d",
                TRANSCRIPT_MAX_CHANNELS, channels);
}

bool api_check_segment(const asr_segment *segment, int channels, Error *error)
{
    return (segment->channel >= 0 && segment->channel <= channels) ||
           FAIL(error, ASR_ERROR_USAGE, "a segment is of channel %d, and there are to be %d",
                segment->channel, channels);
}

asr_status asr_transcript_create(int channels, asr_transcript **transcript, asr_error *error)
{
    Error cause;
    *transcript =
        api_check_channels(channels, &cause) ? allocate(1, sizeof **transcript, &cause) : NULL;
    if (*transcript) (*transcript)->value.channel_count = channels;
    return api_status(*transcript, &cause, error);
}

/* Takes the value over, even if it was not read. */
static bool adopt(Transcript *value, bool ok, asr_transcript **transcript, Error *error)
{
    *transcript = ok ? allocate(1, sizeof **transcript, error) : NULL;
    if (!*transcript) transcript_free(value);
    if (*transcript) (*transcript)->value = *value;
    *value = (Transcript){0};
    return *transcript;
}

asr_status asr_transcript_read(const char *path, asr_transcript **transcript, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    Transcript value = {0};
    bool ok = transcript_read(path, &value, &cause);
    return api_status(adopt(&value, ok, transcript, &cause), &cause, error);
}

asr_status asr_transcript_parse(const void *bytes, size_t size, const char *name,
                                asr_transcript **transcript, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    Transcript value = {0};
    bool ok = transcript_parse(bytes, size, name, &value, &cause);
    return api_status(adopt(&value, ok, transcript, &cause), &cause, error);
}

asr_status asr_transcripts_read(const char *path, asr_transcript ***transcripts, size_t *count,
                                asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    TranscriptList list = {0};
    asr_transcript **all = transcript_list_read(path, &list, &cause)
                               ? allocate(list.count, sizeof(asr_transcript *), &cause)
                               : NULL;
    bool ok = all;
    for (size_t i = 0; ok && i < list.count; i++) ok = adopt(&list.items[i], true, &all[i], &cause);
    for (size_t i = 0; all && !ok && i < list.count; i++) asr_transcript_free(all[i]);
    if (!ok) free(all);
    *transcripts = ok ? all : NULL;
    *count = ok ? list.count : 0;
    transcript_list_free(&list);
    return api_status(ok, &cause, error);
}

/* A change makes it more than the subtitles that it was aligned from. */
static void forget_retimed(asr_transcript *transcript)
{
    free(transcript->retimed);
    transcript->retimed = NULL;
}

asr_status asr_transcript_add(asr_transcript *transcript, const asr_segment *segment,
                              asr_error *error)
{
    Error cause;
    Transcript *value = &transcript->value;
    bool ok = api_check_segment(segment, value->channel_count, &cause) &&
              transcript_add(value, segment, segment->channel, &cause);
    if (ok) forget_retimed(transcript);
    return api_status(ok, &cause, error);
}

asr_status asr_transcript_add_text(asr_transcript *transcript, double start, double end,
                                   const char *text, const char *speaker, asr_error *error)
{
    Error cause;
    Transcript *value = &transcript->value;
    const asr_segment *last = value->segments.first ? &value->segments.last->public : NULL;
    double least = last ? last->start : 0;
    bool ok =
        ((start >= least && end >= start && end <= SECONDS_MAX) ||
         FAIL(&cause, ASR_ERROR_USAGE,
              "a segment from %g to %g s is out of order; its times must ascend from %g", start,
              end, least)) &&
        transcript_add_labelled(value, (asr_range){start, end}, text, speaker, NULL, 0, &cause);
    if (ok && last && last != &value->segments.last->public)
        value->segments.last->public.id = last->id + 1;
    if (ok) value->summary.duration = fmax(value->summary.duration, end);
    if (ok) forget_retimed(transcript);
    return api_status(ok, &cause, error);
}

asr_status asr_transcript_end(asr_transcript *transcript, const asr_summary *summary,
                              const char *fault, asr_error *error)
{
    Error cause;
    TranscriptSummary copy = summary ? *summary : transcript->value.summary;
    if (fault) copy.fault = fault;
    return api_status(transcript_end(&transcript->value, &copy, &cause), &cause, error);
}

size_t asr_transcript_styled_cues(const asr_transcript *transcript)
{
    return transcript->value.styled_cues;
}

const char *asr_transcript_audio(const asr_transcript *transcript)
{
    return transcript->value.audio;
}

const char *asr_transcript_id(const asr_transcript *transcript)
{
    return transcript->value.id;
}

asr_status asr_transcript_set_source(asr_transcript *transcript, const char *audio, const char *id,
                                     asr_error *error)
{
    Error cause;
    return api_status(transcript_set_source(&transcript->value, audio, id, &cause), &cause, error);
}

bool asr_transcript_has_cues(const asr_transcript *transcript)
{
    return transcript->value.is_subtitles;
}

void asr_transcript_set_has_cues(asr_transcript *transcript, bool has_cues)
{
    transcript->value.is_subtitles = has_cues;
}

const asr_segment *asr_transcript_next(const asr_transcript *transcript, const asr_segment *segment)
{
    const Segment *next =
        segment ? ((const Segment *)segment)->next : transcript->value.segments.first;
    return next ? &next->public : NULL;
}

const asr_summary *asr_transcript_summary(const asr_transcript *transcript)
{
    return &transcript->value.summary;
}

asr_status asr_transcript_text(const asr_transcript *transcript, char **text, asr_error *error)
{
    Error cause;
    Buffer joined = {0}, line = {0};
    const asr_segment *last = NULL;
    /* Some scripts put no space between one voice's segments. */
    for (const asr_segment *next; (next = asr_transcript_next(transcript, last)); last = next) {
        if (last &&
            (last->channel != next->channel ||
             strcmp(last->speaker ? last->speaker : "", next->speaker ? next->speaker : "") != 0))
            buffer_append_text(&joined, " ");
        buffer_append_text(&joined, next->text);
    }
    field_append_text(&line, buffer_text(&joined), NULL);
    *text = buffer_check(&joined, &cause) ? buffer_take(&line, &cause) : NULL;
    buffer_free(&joined);
    buffer_free(&line);
    return api_status(*text, &cause, error);
}

static bool check_content(const Transcript *transcript, const asr_format *format,
                          const Layout *layout, Error *error)
{
    bool has_speakers = transcript->channel_count || transcript->summary.turn_count,
         has_probabilities = false;
    if (!transcript->segments.first) return true;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next) {
        has_speakers |= segment->public.speaker != NULL;
        for (const asr_word *word = segment->public.words; word; word = word->next)
            has_probabilities |= !isnan(word->probability);
    }
    if (format->needs_speakers && !has_speakers) {
        return FAIL(
            error, ASR_ERROR_FORMAT,
            "the transcript names no speakers, which %s is made of; transcribe with --speakers",
            format->name);
    }
    return !layout || !layout->doubtful || has_probabilities ||
           FAIL(error, ASR_ERROR_FORMAT,
                "the transcript has no probabilities of words; convert JSON that has them, or "
                "leave out "
                "--doubtful");
}

asr_status asr_transcript_check(const asr_transcript *transcript, const asr_format *format,
                                const asr_layout *layout, asr_error *error)
{
    Error cause;
    return api_status(check_content(&transcript->value, format, layout, &cause), &cause, error);
}

void asr_transcript_free(asr_transcript *transcript)
{
    if (!transcript) return;
    transcript_free(&transcript->value);
    free(transcript->retimed);
    free(transcript);
}
