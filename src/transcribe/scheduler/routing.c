#include "transcribe/scheduler/routing.h"

#include <stdlib.h>

#include "decode/decoder.h"
#include "transcribe/scheduler/speakers.h"

typedef struct {
    Progress progress;
    const atomic_bool *interrupted;
} WatchedProgress;

static bool report_unless_interrupted(void *user, const char *activity, uint64_t done,
                                      uint64_t total)
{
    const WatchedProgress *watched = user;
    return progress_report(watched->progress, activity, done, total, &(Error){0}) &&
           !atomic_load(watched->interrupted);
}

static ModelRunner *runner_for_use(Scheduler *scheduler, ModelUse use, const Settings *settings,
                                   Error *error)
{
    Reporter reporter = settings->reporter;
    reporter.progress =
        (Progress){report_unless_interrupted,
                   &(WatchedProgress){settings->reporter.progress, &scheduler->interrupted}};
    const Model *model = model_set_get(scheduler->models, use, reporter, error);
    return model ? scheduler_runner_for(scheduler, model, error) : NULL;
}

static bool load_phrases(Scheduler *scheduler, JobModel *use, Error *error)
{
    const char *path = use->settings.phrases, *hotwords = use->settings.hotwords;
    if (hotwords) {
        use->phrases = &use->own_phrases;
        return phrase_tree_load(&use->own_phrases, use->model, path, hotwords, error);
    }
    PhraseList **lists = &scheduler_runner_of(scheduler, use->model)->phrase_lists;
    return !path || (use->phrases = phrase_lists_get(lists, use->model, path, error));
}

static bool load_steering(Scheduler *scheduler, JobModel *use, Error *error)
{
    const Settings *settings = &use->settings;
    if (load_phrases(scheduler, use, error) &&
        (!settings->lm || (use->lm = arpa_list_get(&scheduler->language_models, settings->lm,
                                                   scheduler->context.interrupted, error))))
        return true;
    /* No other recording would fare better. */
    if (error->status != ASR_ERROR_CANCELLED) error->status = ASR_ERROR_USAGE;
    return false;
}

static bool names_search(const Settings *settings)
{
    const Decoder *decoder = decoder_named(settings);
    return decoder && decoder->ask;
}

static bool needs_whisper(const Settings *s)
{
    static const char *const own[] = {"seed", "lm", "length-penalty", "no-fallback",
                                      "full-context"};
    bool needs = s->reference || (s->prompt && *s->prompt) || s->temperature > 0 || s->nbest > 1 ||
                 (s->beam > 1 && settings_given(s, "beam")) || s->attention == GUARD_MONOTONIC ||
                 names_search(s);
    for (size_t i = 0; i < COUNT_OF(own); i++) needs |= settings_given(s, own[i]);
    return needs;
}

/* USE_COUNT where it depends on the language that is heard. */
static ModelUse choose_use(const ModelSet *models, const Settings *settings, JobInput input)
{
    if (settings->live_frames || input.needs_attention || input.text) return USE_QUICK;
    if (settings->task == TASK_TRANSLATE) return USE_TRANSLATION;
    if (needs_whisper(settings)) return USE_OTHER_LANGUAGES;
    const char *given = settings_language(settings);
    /* A named decoder needs one model, which refuses it if it has no such. */
    if (!given) return decoder_named(settings) ? USE_QUICK : USE_COUNT;
    /* One that is unknown is refused without a download. */
    const Language *language = language_find(given, &(Error){0});
    return !language                                        ? USE_QUICK
           : model_set_prefers_main(models, language->code) ? USE_MAIN
                                                            : USE_OTHER_LANGUAGES;
}

/* A helper gets whole spans, whose language has been heard. */
static Settings settings_for_helper(const Settings *settings)
{
    Settings plain = *settings;
    plain.live_frames = 0;
    return plain;
}

/* The main model is the one that must take the options. Without a Whisper it goes on alone. */
static ModelRunner *choose_for_named(Scheduler *scheduler, const Settings *settings,
                                     JobInput *input, Error *error)
{
    ModelRunner *named = scheduler->runners[0];
    const Model *model = named->model;
    if (!scheduler->models || model->multilingual || model->language || settings_language(settings))
        return named;
    JobModel trial;
    bool ok = job_model_init(&trial, model, settings, error);
    job_model_free(&trial);
    if (!ok) return NULL;
    Error cause;
    ModelRunner *quick = runner_for_use(scheduler, USE_QUICK, settings, &cause);
    input->hands_over = quick;
    if (quick) return quick;
    *error = cause;
    if (cause.status == ASR_ERROR_CANCELLED) return NULL;
    error_prefix(&cause,
                 "speech in a language that %s lacks will be written as nonsense, since no Whisper "
                 "is at hand to identify it",
                 model->name);
    if (!scheduler->warned) reporter_notify(settings->reporter, cause.message);
    scheduler->warned = true;
    return named;
}

static ModelRunner *choose_runner(Scheduler *scheduler, const Settings *settings, JobInput *input,
                                  Error *error)
{
    if (!scheduler->models || !model_set_is_auto(scheduler->models))
        return choose_for_named(scheduler, settings, input, error);
    if (!settings_check(settings, error)) return NULL;
    ModelUse use = choose_use(scheduler->models, settings, *input);
    input->hands_over = use == USE_COUNT;
    return runner_for_use(scheduler, input->hands_over ? USE_QUICK : use, settings, error);
}

static Job *create_job(Scheduler *scheduler, const Settings *settings, JobInput input, Error *error)
{
    const ModelRunner *runner = choose_runner(scheduler, settings, &input, error);
    if (!runner) return NULL;
    Settings own = *settings;
    if (input.hands_over) own.decoder_choice = 0;
    input.interrupted = &scheduler->interrupted;
    Job *job = job_create(runner->model, &own, input, error);
    Progress progress = {report_unless_interrupted,
                         &(WatchedProgress){settings->reporter.progress, &scheduler->interrupted}};
    if (!job || (load_steering(scheduler, &job->own, error) &&
                 speakers_attach(job, &scheduler->speaker_tools, progress, error)))
        return job;
    job_free(job);
    return NULL;
}

Job *scheduler_create_job(Scheduler *scheduler, const Settings *settings, JobInput input,
                          Error *error)
{
    if (settings) return create_job(scheduler, settings, input, error);
    Settings defaults = {0};
    Job *job = options_init(&settings_table, &defaults, error)
                   ? create_job(scheduler, &defaults, input, error)
                   : NULL;
    options_free(&settings_table, &defaults);
    return job;
}

static const JobModel *helper_for(Scheduler *scheduler, Job *job, bool is_main, Error *error)
{
    JobModel *helper = &job->helpers[!is_main];
    if (helper->model) return helper;
    Settings settings = settings_for_helper(&job->own.settings);
    const ModelRunner *runner =
        runner_for_use(scheduler, is_main ? USE_MAIN : USE_OTHER_LANGUAGES, &settings, error);
    return runner && job_model_init(helper, runner->model, &settings, error) &&
                   load_steering(scheduler, helper, error)
               ? helper
               : NULL;
}

bool routing_hand_over(Scheduler *scheduler, Job *job, AudioSpan *span, Error *error)
{
    const JobModel *helper = helper_for(scheduler, job, span->handover != HANDOVER_OTHER, error);
    /* Without a larger Whisper, the main model stays the better one for its own languages. */
    if (helper && helper->model == job->own.model && span->main_language == span->language)
        helper = helper_for(scheduler, job, true, error);
    if (!helper || !span_convert(span, helper->model->mel, error)) return false;
    if (span->marks && !helper->model->family->places_tokens)
        span_keep_speech(span, vad_padding(job->own.settings.vad_pause, false));
    if (span->marks && helper->model->family->skips_quiet_speech)
        frames_level(span_window(span), span->mel);
    /* Where Whisper stands in for the main model, there is nothing to try. */
    if (span->handover != HANDOVER_TRIAL || helper->model->multilingual) {
        span->main_language = NULL;
        free(span->samples);
        span->samples = NULL;
    }
    span->owner = helper;
    span->handover = HANDOVER_NONE;
    return true;
}
