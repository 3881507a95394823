#include "transcribe/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Above this, a reading is too wild to prompt the next window. */
#define MOST_PROMPT_TEMPERATURE 0.5

static bool suit_model(Job *job, Error *error)
{
    Settings *settings = &job->settings;
    const char *language = settings_language(settings);
    Request request = {.language = language,
                       .detect_language = settings->language && !language,
                       .translate = settings->task == TASK_TRANSLATE,
                       .prompt = settings->prompt && *settings->prompt,
                       .reference = settings->reference,
                       .window = settings->attention == GUARD_MONOTONIC};
    return job->model->family->admit(job->model, &request, &job->language, error) &&
           settings_choose_decoder(settings, job->model, error);
}

static bool encode_prompt(Job *job, Error *error)
{
    const char *prompt = job->settings.prompt ? job->settings.prompt : "";
    prompt += strspn(prompt, " \t\r\n");
    int length = (int)strlen(prompt);
    while (length && strchr(" \t\r\n", prompt[length - 1])) length--;
    if (!length) return true;
    char *spaced = text_format(error, " %.*s", length, prompt);
    bool ok = spaced && tokenizer_encode(job->model->tokenizer, spaced, &job->earlier, error);
    free(spaced);
    const int32_t *tokens = (const int32_t *)job->earlier.data;
    for (size_t i = 0; ok && i < job->earlier.size / sizeof *tokens; i++) {
        ok = tokens[i] < job->model->tokens.text_end ||
             FAIL(error, ASR_ERROR_FORMAT,
                  "the model's tokenizer.json has text among its special tokens");
    }
    return ok;
}

static bool set_up(Job *job, const char *path, Error *error)
{
    const Settings *settings = &job->settings;
    FrameSettings frames = {job->model->network->config.mel_bins, settings->start, settings->end,
                            settings->reference, settings->channel};
    return settings_check(settings, error) && suit_model(job, error) && encode_prompt(job, error) &&
           frames_open(&job->frames, frames, path, error);
}

Job *job_create(const Model *model, const Settings *settings, const char *path, Error *error)
{
    Job *job = allocate(1, sizeof *job, error);
    if (!job) return NULL;
    job->model = model;
    bool ok = settings ? options_copy(&settings_table, &job->settings, settings, error)
                       : options_init(&settings_table, &job->settings, error);
    if (ok && set_up(job, path, error)) return job;
    job_free(job);
    return NULL;
}

static void drop_first_span(Job *job)
{
    Span *span = job->spans;
    job->spans = span->next;
    segments_free(&span->segments);
    free(span);
}

void job_free(Job *job)
{
    while (job->spans) drop_first_span(job);
    segments_free(&job->finished);
    segment_free(job->polled);
    buffer_free(&job->earlier);
    frames_close(&job->frames);
    options_free(&settings_table, &job->settings);
    free(job);
}

void job_fail(Job *job, const Error *error)
{
    job->error = *error;
    while (job->spans) drop_first_span(job);
}

/* Passes on the segments that have no unfinished audio before them. */
static void deliver(Job *job)
{
    while (job->spans) {
        segments_append(&job->finished, &job->spans->segments);
        if (job->spans->done < job->spans->frames) return;
        drop_first_span(job);
    }
}

static int frames_needed(const Job *job)
{
    int longest = job->model->window_frames;
    return job->settings.reference ? longest : pause_lookahead(longest);
}

static Span *cut_span(Job *job, bool may_wait)
{
    Frames *frames = &job->frames;
    if (job->settings.reference && job->spans) return NULL;
    if (!frames_fill(frames, frames_needed(job), may_wait)) return NULL;
    if (frames->error.status == ASR_ERROR_CANCELLED) return NULL;
    MelFrames queued = {(const float *)frames->queue.data, frames_queued(frames),
                        frames->settings.bins};
    if (!queued.count) return NULL;

    int longest = job->model->window_frames;
    int count = job->settings.reference ? MIN(queued.count, longest) : pause_find(queued, longest);
    size_t size = sizeof(float) * count * queued.bins;
    Span *span = allocate(1, sizeof *span + size, &job->error), **link = &job->spans;
    if (!span) return NULL;
    span->first_frame = frames->first;
    span->frames = count;
    memcpy(span->mel, queued.values, size);
    while (*link) link = &(*link)->next;
    *link = span;
    if (!job->settings.reference) frames_drop(frames, count);
    return span;
}

static Span *waiting_span(const Job *job)
{
    Span *span = job->spans;
    while (span && (span->busy || span->done == span->frames)) span = span->next;
    return span;
}

static void advance(Job *job, Span *span, int frames)
{
    span->done += frames;
    job->frames_done += frames;
    if (job->settings.reference) {
        frames_drop(&job->frames, frames);
        span->done = span->frames;
    }
    deliver(job);
}

Span *job_next_window(Job *job, bool may_wait, Window *window)
{
    /* Later windows wait for the first to detect the language. */
    if (job->error.status != ASR_OK || (job->language < 0 && job->spans && job->spans->busy))
        return NULL;
    Span *span = waiting_span(job);
    if (!span) span = cut_span(job, may_wait);
    if (!span) return NULL;

    int bins = job->frames.settings.bins;
    bool reference = job->settings.reference;
    MelFrames mel = {span->mel + (size_t)span->done * bins, span->frames - span->done, bins};
    if (!reference && frames_are_silent(mel)) {
        advance(job, span, mel.count);
        return NULL;
    }
    *window = (Window){
        .settings = &job->settings,
        .mel = mel,
        .first_frame = span->first_frame + span->done,
        .peak = reference ? job->frames.peak : log_mel_peak(mel.values, (size_t)mel.count * bins),
        .pad_with_zeros = reference && job->language >= 0,
        .language = job->language,
        .earlier = (const int32_t *)job->earlier.data,
        .earlier_count = job->earlier.size / sizeof(int32_t),
    };
    span->busy = true;
    return span;
}

/* OpenAI pads a short window one way to detect its language, and another way to decode it. */
bool job_learn_language(Job *job, Span *span, int language)
{
    job->language = language;
    span->busy = !job->settings.reference || span->frames == job->model->window_frames;
    return span->busy;
}

void job_finish_window(Job *job, Span *span, const Reading *reading, Coverage coverage,
                       SegmentQueue *segments)
{
    if (job->settings.reference && !reading_is_silence(reading)) {
        for (const Segment *segment = segments->first; segment; segment = segment->next) {
            buffer_append(&job->earlier, segment->tokens,
                          segment->public.token_count * sizeof(int32_t));
        }
        size_t kept = reading->temperature > MOST_PROMPT_TEMPERATURE
                          ? 0
                          : MAX_EARLIER_TOKENS * sizeof(int32_t);
        if (job->earlier.size > kept) buffer_consume(&job->earlier, job->earlier.size - kept);
        buffer_check(&job->earlier, &job->error);
    }
    segments_append(&span->segments, segments);
    span->busy = false;
    advance(job, span, coverage.frames);
}

bool job_running(const Job *job)
{
    if (job->error.status != ASR_OK || job->frames.error.status == ASR_ERROR_CANCELLED)
        return false;
    return job->spans || frames_queued(&job->frames) || !frames_complete(&job->frames);
}

bool job_succeeded(const Job *job, Error *error)
{
    const Error *cause = job->error.status != ASR_OK ? &job->error : &job->frames.error;
    if (cause->status != ASR_OK) *error = *cause;
    return cause->status == ASR_OK;
}

Language job_language(const Job *job)
{
    if (job->language < 0) return (Language){0};
    if (job->language != LANGUAGE_UNLISTED) return whisper_languages[job->language];
    const char *text = settings_language(&job->settings);
    if (!text) text = job->model->language_text;
    return (Language){text, text};
}

bool job_has_more_windows(const Job *job)
{
    const Frames *frames = &job->frames;
    if (!job_running(job)) return false;
    if (waiting_span(job)) return true;
    if (job->settings.reference && job->spans) return false;
    if (frames->audio_ended) return frames_queued(frames) || !frames_complete(frames);
    return frames->reader || frames_queued(frames) >= frames_needed(job);
}

bool job_wants_audio(const Job *job)
{
    return job_running(job) && !job->frames.audio_ended && !job->frames.reader &&
           frames_queued(&job->frames) < frames_needed(job);
}

const asr_segment *job_poll(Job *job)
{
    segment_free(job->polled);
    job->polled = segments_pop(&job->finished);
    if (!job->polled) return NULL;
    job->polled->public.id = job->polled_count++;
    return &job->polled->public;
}
