#include "cli/formats/transcript.h"

#include <strings.h>

#include "base/suggest.h"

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

/* Beginning late means that a recording that cannot be read leaves no output at all. */
static void begin_once(Transcript *transcript)
{
    if (!transcript->segment_count && transcript->format->begin) {
        transcript->format->begin(transcript);
    }
}

void transcript_add(Transcript *transcript, const asr_segment *segment)
{
    begin_once(transcript);
    transcript->format->add(transcript, segment);
    transcript->segment_count++;
}

void transcript_end(Transcript *transcript, const Ending *ending)
{
    begin_once(transcript);
    if (transcript->format->end) transcript->format->end(transcript, ending);
}

bool transcript_check(const Transcript *transcript, Error *error)
{
    return buffer_check(&transcript->out, error) &&
           buffer_check(&transcript->segments.text, error) &&
           buffer_check(&transcript->words.text, error);
}

void transcript_free(Transcript *transcript)
{
    buffer_free(&transcript->out);
    buffer_free(&transcript->segments.text);
    buffer_free(&transcript->words.text);
}
