#include "transcribe/scheduler/job.h"

#include <stdlib.h>

#include "transcribe/review/fallback.h"
#include "transcribe/review/left_out.h"
#include "transcribe/review/rejected.h"
#include "transcribe/scheduler/job_setup.h"
#include "transcribe/scheduler/speakers.h"

/* Above this, a result is too wild to prompt the next window. */
#define MOST_PROMPT_TEMPERATURE 0.5

/* After this many frames without speech, what came before is decoded without waiting for more. */
enum { LONGEST_WAIT = 2000 };

Job *job_create(const Model *model, const Settings *settings, JobInput input, Error *error)
{
    Job *job = allocate(1, sizeof *job, error);
    if (!job) return NULL;
    if (job_set_up(job, model, settings, input, error)) return job;
    job_free(job);
    return NULL;
}

static void drop_first_span(Job *job)
{
    AudioSpan *span = job->spans;
    job->spans = span->next;
    span_free(span);
}

void job_free(Job *job)
{
    while (job->spans) drop_first_span(job);
    diarizer_free(job->diarizer);
    segments_free(&job->finished);
    segment_free(job->polled);
    buffer_free(&job->model_names);
    buffer_free(&job->left_out);
    frames_close(&job->frames);
    vad_filter_free(&job->vad_filter);
    live_free(&job->live);
    free(job->source.tokens);
    job_model_free(&job->own);
    for (size_t i = 0; i < COUNT_OF(job->helpers); i++) job_model_free(&job->helpers[i]);
    free(job);
}

void job_fail(Job *job, const Error *error)
{
    job->frames_done = job_frames_done(job);
    job->error = *error;
    while (job->spans) drop_first_span(job);
}

/* Windows fall as they did for the earlier job. Where rounding on another machine has moved them,
 * a segment is given twice rather than lost. */
static bool was_delivered(const Job *job, const Segment *segment)
{
    double resumed = job->own.settings.start + (double)job->resume_frame / MEL_FRAMES_PER_SECOND;
    return job->resume_frame &&
           (segment->window_end <= job->resume_frame || segment->public.end < resumed);
}

/* Passes on the segments that have no unfinished audio before them. */
static void deliver(Job *job)
{
    while (job->spans) {
        const Segment *first = job->spans->segments.first;
        if (first && !job->language) {
            const char *code = first->public.language;
            job->language = code ? model_find_language(job->own.model, code, &job->error)
                                 : job->own.model->language;
        }
        while (job->spans->segments.first && was_delivered(job, job->spans->segments.first))
            segment_free(segments_pop(&job->spans->segments));
        segments_append(job->diarizer ? &job->diarizer->drafts : &job->finished,
                        &job->spans->segments);
        if (job->spans->done < job->spans->frames) return;
        drop_first_span(job);
    }
}

static int frames_needed(const Job *job)
{
    int longest = job->own.model->window_frames;
    if (job->own.settings.live_frames)
        return job->live.flushing ? 0 : job->own.settings.live_frames;
    if (!job->own.settings.no_vad) return vad_filter_lookahead();
    return job->own.settings.reference ? longest : pause_lookahead(longest);
}

static MelFrames speech_queued(const Job *job)
{
    return vad_filter_kept(&job->vad_filter, job->frames.settings.mel.bins);
}

/* Whether there is speech for a window, and no more to wait for. */
static bool has_enough_speech(const Job *job)
{
    MelFrames speech = speech_queued(job);
    const Frames *frames = &job->frames;
    return speech.count && (speech.count >= pause_lookahead(job->own.model->window_frames) ||
                            frames->first - speech.marks[speech.count - 1].source > LONGEST_WAIT ||
                            (frames_complete(frames) && !frames_queued(frames)));
}

void job_leave_out(Job *job, MelFrames mel)
{
    left_out_add(&job->left_out, mel, job->own.settings.start);
    buffer_check(&job->left_out, &job->error);
}

typedef struct {
    Job *job;
    Prober *prober;
} SecondLook;

/* With no language given, it detects its own: the job's may depend on what has been decoded. */
static void look_again(void *user, MelFrames rejected, bool *spoken)
{
    const SecondLook *look = user;
    Job *job = look->job;
    Window like = {&job->own.settings,
                   .language = job->own.language_choice.end ? NULL : job->language,
                   .language_choice = &job->own.language_choice};
    if (rejected_judge(look->prober, &like, rejected, spoken) != SOUND_UNCLEAR) return;
    for (int t = 0; t < rejected.count; t++) {
        if (spoken[t]) job_leave_out(job, mel_part(rejected, t, t + 1));
        spoken[t] = false;
    }
}

/* Reads a little. The result is empty unless a span can be cut from it. */
static MelFrames gather(Job *job, JobTools tools, bool may_wait)
{
    enum { MOST_BLOCKS = 4 }; /* so that a long silence holds up no other job */
    Frames *frames = &job->frames;
    for (int i = 0; i < MOST_BLOCKS && !has_enough_speech(job); i++) {
        if (!frames_fill(frames, frames_needed(job), may_wait && !i) ||
            frames->error.status == ASR_ERROR_CANCELLED || !frames_queued(frames))
            break;
        if (job->own.settings.no_vad)
            return (MelFrames){(const float *)frames->queue.data, frames_queued(frames),
                               frames->settings.mel.bins, NULL};
        VadRunner vad = {tools.prober->context, tools.vad,
                         job->own.model->family->guarded || job->own.model->family->places_tokens
                             ? look_again
                             : NULL,
                         &(SecondLook){job, tools.prober},
                         vad_padding(job->own.settings.vad_pause,
                                     job->hands_over || job->own.model->family->places_tokens)};
        vad_filter_take(&job->vad_filter, vad, frames);
    }
    return has_enough_speech(job) ? speech_queued(job) : (MelFrames){0};
}

static int span_length(const Job *job, MelFrames queued)
{
    int longest = job->own.model->window_frames;
    if (job->own.settings.reference) return MIN(queued.count, longest);
    int count = pause_find(queued, longest);
    return job->own.settings.mixed_languages && queued.marks ? MIN(count, pause_after_turn(queued))
                                                             : count;
}

static AudioSpan *begin_round(Job *job, JobTools tools)
{
    if (job->spans || !job_running(job) || !frames_fill(&job->frames, frames_needed(job), false))
        return NULL;
    MelFrames mel =
        live_begin_round(&job->live, job->own.model, &job->own.settings, job->language_settled,
                         tools.prober->context, tools.vad, &job->frames);
    job->spans = mel.count ? span_create(mel, 0, &job->error) : NULL;
    if (!job->spans) return NULL;
    if (job->own.model->family->skips_quiet_speech)
        frames_level(span_window(job->spans), job->spans->mel);
    if (job->hands_over) {
        if (!span_keep_samples(job->spans, &job->frames, &job->error)) return NULL;
        live_end_round(&job->live, job->own.model, NULL, 0, mel);
    }
    return job->spans;
}

static AudioSpan *cut_span(Job *job, JobTools tools, bool may_wait)
{
    if (job->own.settings.live_frames) return begin_round(job, tools);
    if (job->own.settings.reference && job->spans) return NULL;
    MelFrames queued = gather(job, tools, may_wait);
    if (!queued.count) return NULL;
    int count = queued.count = span_length(job, queued);
    AudioSpan *span = span_create(queued, job->frames.first, &job->error), **link = &job->spans;
    if (!span) return NULL;
    while (*link) link = &(*link)->next;
    *link = span;
    if (job->hands_over && !span_keep_samples(span, &job->frames, &job->error)) return NULL;
    if (span->marks) {
        if (job->own.model->family->skips_quiet_speech) frames_level(span_window(span), span->mel);
        vad_filter_drop(&job->vad_filter, count, queued.bins);
    } else if (!job->own.settings.reference) {
        frames_drop(&job->frames, count);
    }
    return span;
}

/* The first frame that is in no span yet, and may still be of use. */
static int64_t first_uncut(const Job *job)
{
    if (job->own.settings.live_frames) return live_frames_done(&job->live, job->frames.first);
    MelFrames speech = speech_queued(job);
    return speech.count ? speech.marks[0].source : job->frames.first;
}

int64_t job_frames_done(const Job *job)
{
    if (job->error.status != ASR_OK) return job->frames_done;
    bool in_round = job->own.settings.live_frames && !job->hands_over;
    return job->spans && !in_round ? span_position(job->spans) : first_uncut(job);
}

AudioSpan *job_waiting_span(const Job *job)
{
    AudioSpan *span = job->spans;
    while (span && (span->busy || span->done == span->frames)) span = span->next;
    return span;
}

static void advance(Job *job, AudioSpan *span, Coverage coverage, bool failed,
                    SegmentQueue *segments)
{
    if (!span_finish_window(span, coverage, failed, segments, &job->error)) return;
    if (job->own.settings.reference) {
        frames_drop(&job->frames, coverage.frames);
        span->done = span->frames;
    }
    deliver(job);
}

/* The language is found again in the way that it was the first time. */
static bool may_skip(const Job *job, const AudioSpan *span)
{
    const Settings *settings = &job->own.settings;
    int64_t lead = job->follows_language ? job->own.model->window_frames : 0;
    return span_frame_after(span, span->frames) + lead <= job->resume_frame &&
           !settings->reference && !settings->live_frames &&
           (job->language_settled ||
            ((settings->mixed_languages || job->follows_language || job->hands_over) &&
             job->language));
}

static const ModelLanguage *language_of_window(const Job *job, const AudioSpan *span)
{
    if (span->owner) {
        const Model *model = span->owner->model;
        return model->multilingual && span->needs_language_check
                   ? NULL
                   : model_find_language(
                         model, (span->main_language ? span->main_language : span->language)->code,
                         &(Error){0});
    }
    if (job->follows_language) return span->needs_language_check ? NULL : span->language;
    return job->language_settled ? job->language : NULL;
}

AudioSpan *job_next_window(Job *job, JobTools tools, bool may_wait, Window *window)
{
    if (job->error.status != ASR_OK || !speakers_keep_up(job)) return NULL;
    AudioSpan *span = job_waiting_span(job);
    if (!span) span = cut_span(job, tools, may_wait);
    frames_forget_samples(&job->frames, first_uncut(job));
    if (!span) return NULL;

    bool reference = job->own.settings.reference;
    MelFrames mel = span_window(span);
    if (may_skip(job, span) || (!reference && !job->own.settings.live_frames &&
                                !job->source.count && frames_are_silent(mel))) {
        advance(job, span, (Coverage){.frames = mel.count}, false, &(SegmentQueue){0});
        return NULL;
    }
    const JobModel *use = job_model_of(job, span);
    *window = (Window){
        .settings = &use->settings,
        .mel = mel,
        .first_frame = span_position(span),
        .peak =
            reference ? job->frames.peak : log_mel_peak(mel.values, (size_t)mel.count * mel.bins),
        .pad_with_zeros = reference && job->language,
        .language = language_of_window(job, span),
        .doubts_language = span->main_language,
        .opinion = span->opinion,
        .language_choice = &use->language_choice,
        .earlier = (const int32_t *)use->earlier.data,
        .earlier_count = use->earlier.size / sizeof(int32_t),
        .phrases = use->phrases,
        .lm = use->lm,
        .most_tokens = span->owner ? 0 : job->live.most_tokens,
        .failures = span->failures,
        .live = span->owner ? (LivePrefix){0} : live_prefix(&job->live),
        .source = job->source.count ? &job->source : NULL,
    };
    if (job->follows_language && !window->language && !span->owner)
        window->passages = language_passages(mel);
    span->busy = true;
    return span;
}

/* Noise has a language too, so one is only settled by a window that sounds like speech. OpenAI
 * takes the first, and pads a short window one way to detect its language and another way to decode
 * it. */
bool job_learn_language(Job *job, AudioSpan *span, const ModelLanguage *language, bool like_speech)
{
    const Settings *settings = &job->own.settings;
    if (job->language_settled || settings->mixed_languages || job->live.guesses_language ||
        !(like_speech || settings->reference))
        return true;
    job->language = language;
    job->language_settled = true;
    span->busy = !settings->reference || span->frames == job->own.model->window_frames;
    return span->busy;
}

bool job_assign_languages(Job *job, AudioSpan *span, const LanguageRuns *runs, bool like_speech)
{
    /* Audio that comes back may do so after later windows, and says nothing of what follows them.
     */
    if (!span->language && (job->current_language || like_speech))
        job->current_language = runs->items[runs->count - 1].language;
    span->needs_language_check = false;
    for (int i = runs->count - 1; i >= 0; i--) {
        span->language = runs->items[i].language;
        if (i && !span_split(span, runs->items[i].begin, &job->error)) return false;
    }
    span->busy = runs->count == 1;
    return span->busy;
}

/* The main one is named first, whichever finished first. */
void job_note_model(Job *job, const Model *model)
{
    int index = model != job->helpers[0].model;
    if (!job->hands_over || job->writers[index]) return;
    job->writers[index] = model;
    buffer_truncate(&job->model_names, 0);
    for (size_t i = 0; i < COUNT_OF(job->writers); i++) {
        if (!job->writers[i]) continue;
        if (job->model_names.size) buffer_append_text(&job->model_names, ", ");
        buffer_append_text(&job->model_names, job->writers[i]->name);
    }
    buffer_check(&job->model_names, &job->error);
}

void job_finish_window(Job *job, AudioSpan *span, const DecodeResult *result, Coverage coverage,
                       bool failed, SegmentQueue *segments)
{
    if (job->own.settings.reference && !result_is_silence(result)) {
        for (const Segment *segment = segments->first; segment; segment = segment->next) {
            buffer_append(&job->own.earlier, segment->tokens,
                          segment->public.token_count * sizeof(int32_t));
        }
        size_t kept = result->temperature > MOST_PROMPT_TEMPERATURE
                          ? 0
                          : MAX_EARLIER_TOKENS * sizeof(int32_t);
        if (job->own.earlier.size > kept)
            buffer_consume(&job->own.earlier, job->own.earlier.size - kept);
        buffer_check(&job->own.earlier, &job->error);
    }
    advance(job, span, coverage, failed, segments);
}

static bool was_stopped(const Job *job)
{
    return job->error.status != ASR_OK || job->frames.error.status == ASR_ERROR_CANCELLED;
}

bool job_recognizing(const Job *job)
{
    if (was_stopped(job)) return false;
    return job->spans || speech_queued(job).count || live_holds_audio(&job->live) ||
           frames_queued(&job->frames) || !frames_complete(&job->frames);
}

bool job_running(const Job *job)
{
    return job_recognizing(job) || (job->diarizer && !job->diarizer->finished && !was_stopped(job));
}

bool job_succeeded(const Job *job, Error *error)
{
    const Error *cause = job->error.status != ASR_OK ? &job->error : &job->frames.error;
    if (cause->status != ASR_OK) *error = *cause;
    return cause->status == ASR_OK;
}

Language job_language(const Job *job)
{
    const char *given = settings_language(&job->own.settings);
    bool is_label = job->language && !*job->language->code && given;
    return is_label ? (Language){given, given}
                    : model_language_label(job->own.model,
                                           job->language ? job->language : job->current_language);
}

bool job_has_more_windows(const Job *job)
{
    const Frames *frames = &job->frames;
    if (!job_running(job)) return false;
    if (job_waiting_span(job) || has_enough_speech(job)) return true;
    if ((job->own.settings.reference || job->own.settings.live_frames) && job->spans) return false;
    if (frames->audio_ended) return frames_queued(frames) || !frames_complete(frames);
    return frames->reader || frames_queued(frames) >= frames_needed(job);
}

bool job_wants_audio(const Job *job)
{
    return job_running(job) && !job->frames.audio_ended && !job->frames.reader &&
           frames_queued(&job->frames) < frames_needed(job) &&
           !(job->own.settings.live_frames && job->spans);
}

const asr_segment *job_poll(Job *job)
{
    speakers_salvage(job);
    segment_free(job->polled);
    job->polled = segments_pop(&job->finished);
    if (!job->polled) return NULL;
    job->polled->public.id = job->polled_count++;
    return &job->polled->public;
}
