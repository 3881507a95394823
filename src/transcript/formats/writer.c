#include "transcript/formats/writer.h"

#include <stdlib.h>
#include <strings.h>

#include "base/options/suggest.h"

static const Format *const formats[FORMAT_COUNT] = {
    &format_txt, &format_json, &format_srt, &format_vtt, &format_tsv, &format_ctm, &format_textgrid,
};

const Format *format_find(const char *name, Error *error)
{
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (strcasecmp(name, formats[i]->name) == 0) return formats[i];
        suggestion_offer(&suggestion, formats[i]->name);
    }
    if (suggestion.nearest) {
        error_set(error, ASR_ERROR_USAGE, "'%s' is not a format; did you mean %s?", name,
                  suggestion.nearest);
    } else {
        error_set(error, ASR_ERROR_USAGE,
                  "'%s' is not one of txt, json, srt, vtt, tsv, ctm and textgrid", name);
    }
    return NULL;
}

int transcript_track_count(const Transcript *transcript)
{
    return transcript->channel_count ? transcript->channel_count : 1;
}

Track *transcript_track(Transcript *transcript)
{
    return &transcript->tracks[transcript->channel ? transcript->channel - 1 : 0];
}

/* Beginning late means that a recording that cannot be read leaves no output at all. */
static bool begin_once(Transcript *transcript)
{
    if (transcript->tracks) return true;
    Error ignored;
    transcript->tracks =
        allocate((size_t)transcript_track_count(transcript), sizeof(Track), &ignored);
    transcript->out.failed |= !transcript->tracks;
    if (transcript->tracks && transcript->format->begin) transcript->format->begin(transcript);
    return transcript->tracks != NULL;
}

void transcript_add(Transcript *transcript, const asr_segment *segment, int channel)
{
    if (!begin_once(transcript)) return;
    transcript->previous_channel = transcript->channel;
    transcript->channel = channel;
    transcript->format->add(transcript, segment);
    transcript->segment_count++;
}

void transcript_end(Transcript *transcript, const Ending *ending)
{
    if (begin_once(transcript) && transcript->format->end)
        transcript->format->end(transcript, ending);
}

bool transcript_check(const Transcript *transcript, Error *error)
{
    bool ok = buffer_check(&transcript->out, error);
    for (int i = 0; ok && transcript->tracks && i < transcript_track_count(transcript); i++) {
        const Track *track = &transcript->tracks[i];
        ok = buffer_check(&track->segments.text, error) && buffer_check(&track->words.text, error);
    }
    return ok;
}

void transcript_free(Transcript *transcript)
{
    buffer_free(&transcript->out);
    for (int i = 0; transcript->tracks && i < transcript_track_count(transcript); i++) {
        buffer_free(&transcript->tracks[i].segments.text);
        buffer_free(&transcript->tracks[i].words.text);
    }
    free(transcript->tracks);
    for (Cue *cue; (cue = transcript->waiting); free(cue)) transcript->waiting = cue->next;
}
