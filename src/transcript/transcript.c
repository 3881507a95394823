#include "transcript/transcript.h"

#include <stdlib.h>

bool transcript_add(Transcript *transcript, const asr_segment *segment, int channel, Error *error)
{
    Segment *copy = segment_copy(segment, error);
    if (!copy) return false;
    copy->channel = channel;
    if (channel > transcript->channel_count) transcript->channel_count = channel;
    segments_push(&transcript->segments, copy);
    return true;
}

static bool replace_text(const char **owned, const char *text, Error *error)
{
    char *copy = text ? text_format(error, "%s", text) : NULL;
    if (text && !copy) return false;
    free((char *)*owned);
    *owned = copy;
    return true;
}

bool transcript_end(Transcript *transcript, const TranscriptSummary *summary, Error *error)
{
    TranscriptSummary *own = &transcript->summary;
    own->duration = summary->duration;
    asr_range *left_out = allocate(summary->left_out_count, sizeof *left_out, error);
    if (!left_out) return false;
    for (size_t i = 0; i < summary->left_out_count; i++) left_out[i] = summary->left_out[i];
    free((asr_range *)own->left_out);
    own->left_out = left_out;
    own->left_out_count = summary->left_out_count;
    return replace_text(&own->task, summary->task, error) &&
           replace_text(&own->language, summary->language, error) &&
           replace_text(&own->fault, summary->fault, error);
}

void transcript_free(Transcript *transcript)
{
    segments_free(&transcript->segments);
    free((char *)transcript->summary.task);
    free((char *)transcript->summary.language);
    free((char *)transcript->summary.fault);
    free((asr_range *)transcript->summary.left_out);
    *transcript = (Transcript){0};
}
