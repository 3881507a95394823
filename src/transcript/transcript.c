#include "transcript/transcript.h"

#include <stdlib.h>

bool transcript_add(Transcript *transcript, const asr_segment *segment, int channel, Error *error)
{
    Segment *copy = segment_copy(segment, error);
    if (!copy) return false;
    copy->public.channel = channel;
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

static void free_turns(TranscriptSummary *own)
{
    for (size_t i = 0; i < own->turn_count; i++) free((char *)own->turns[i].speaker);
    free((asr_turn *)own->turns);
    own->turns = NULL;
    own->turn_count = 0;
}

static bool replace_turns(TranscriptSummary *own, const TranscriptSummary *summary, Error *error)
{
    TranscriptSummary copy = {.turn_count = summary->turn_count};
    asr_turn *turns = allocate(copy.turn_count, sizeof *turns, error);
    if (!turns) return false;
    copy.turns = turns;
    bool ok = true;
    for (size_t i = 0; ok && i < copy.turn_count; i++) {
        turns[i] = (asr_turn){.start = summary->turns[i].start, .end = summary->turns[i].end};
        ok = replace_text(&turns[i].speaker, summary->turns[i].speaker, error);
    }
    free_turns(ok ? own : &copy);
    if (!ok) return false;
    own->turns = turns;
    own->turn_count = copy.turn_count;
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
           replace_text(&own->fault, summary->fault, error) &&
           replace_text(&own->model, summary->model, error) && replace_turns(own, summary, error);
}

bool transcript_set_source(Transcript *transcript, const char *audio, const char *id, Error *error)
{
    return replace_text(&transcript->audio, audio, error) &&
           replace_text(&transcript->id, id, error);
}

void transcript_free(Transcript *transcript)
{
    free((char *)transcript->audio);
    free((char *)transcript->id);
    segments_free(&transcript->segments);
    free((char *)transcript->summary.task);
    free((char *)transcript->summary.language);
    free((char *)transcript->summary.fault);
    free((char *)transcript->summary.model);
    free((asr_range *)transcript->summary.left_out);
    free_turns(&transcript->summary);
    *transcript = (Transcript){0};
}
