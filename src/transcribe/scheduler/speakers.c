#include "transcribe/scheduler/speakers.h"

#include <string.h>

/* How many of a segment's tokens it takes to spell so many bytes. `*spelt` is their length. */
static size_t tokens_for(const Model *model, const asr_segment *segment, size_t bytes,
                         size_t *spelt)
{
    Buffer text = {0};
    size_t count = 0;
    while (count < segment->token_count && text.size < bytes)
        model_append_bytes(model, &segment->tokens[count++], 1, &text);
    *spelt = text.size;
    buffer_free(&text);
    return count;
}

/* A segment does not say which of the job's models wrote it, but only that one spells its text. */
static size_t token_at(const void *user, const asr_segment *segment, size_t byte)
{
    const Job *job = user;
    const Model *models[] = {job->own.model, job->helpers[0].model, job->helpers[1].model};
    const Model *writer = models[0];
    size_t length = strlen(segment->text), least = SIZE_MAX, spelt = 0;
    for (size_t i = job->hands_over; i < COUNT_OF(models); i++) {
        if (!models[i]) continue;
        tokens_for(models[i], segment, SIZE_MAX, &spelt);
        size_t difference = MAX(spelt, length) - MIN(spelt, length);
        if (difference < least) writer = models[i];
        least = MIN(least, difference);
    }
    return tokens_for(writer, segment, byte, &spelt);
}

bool speakers_attach(Job *job, SpeakerTools *tools, Progress progress, Error *error)
{
    Settings *settings = &job->own.settings;
    if (!settings_label_speakers(settings)) return true;
    /* The words of a translation do not follow the order of the speech. */
    bool whole = settings->task == TASK_TRANSLATE;
    DiarizerSettings own = {.offset = settings->start,
                            .split = {whole, token_at, job},
                            .drops_words = !settings->word_times};
    if (!speaker_count_parse(settings->speakers ? settings->speakers : "auto", &own.wanted,
                             error) ||
        !speaker_tools_load(tools, settings->voices, progress, &own.voices, error))
        return false;
    job->diarizer = diarizer_create(tools->networks, own, error);
    if (!job->diarizer) return false;
    job->frames.tap = &job->diarizer->analysis.samples;
    settings->word_times |= !whole;
    return true;
}

static void fail(Job *job, const Error *error)
{
    if (job->error.status != ASR_OK) return;
    job->frames_done = job_frames_done(job);
    job->error = *error;
}

static void finish(Job *job)
{
    Error error;
    job->frames.tap = NULL;
    if (!diarizer_finish(job->diarizer, &job->finished, &error)) fail(job, &error);
}

bool speakers_keep_up(Job *job)
{
    if (!job->diarizer || job->diarizer->finished) return true;
    VoiceAnalysis *analysis = &job->diarizer->analysis;
    bool ended = job->frames.audio_ended;
    if (analysis_ready(analysis, ended)) {
        Error error;
        if (analysis_step(analysis, ended, &error)) return !analysis_ready(analysis, ended);
        fail(job, &error);
        return false;
    }
    if (!job_recognizing(job)) finish(job);
    return true;
}

void speakers_salvage(Job *job)
{
    if (!job->diarizer || job->diarizer->finished) return;
    const atomic_bool *interrupted = job->frames.settings.track.interrupted;
    if (!job_running(job) || (interrupted && atomic_load(interrupted))) finish(job);
}
