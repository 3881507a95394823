#include "transcribe/scheduler/job_setup.h"

static bool check_input(const Model *model, JobInput input, Error *error)
{
    if (model->network->config.source != SOURCE_TEXT) {
        return !input.text || FAIL(error, ASR_ERROR_USAGE,
                                   "this model hears audio, and reads no text; use 'asr "
                                   "transcribe', or train one with source=text");
    }
    return input.text || FAIL(error, ASR_ERROR_USAGE,
                              "this model reads text, and hears no audio; use 'asr generate'");
}

/* A text is a recording that has ended with no frames, and one span with a frame for each token. */
static bool open_text(Job *job, const char *text, Error *error)
{
    static const float no_values[1];
    job->frames = (Frames){.settings.mel.bins = 1, .channels = 1, .audio_ended = true};
    if (!text_source_read(&job->source, job->own.model, text, error)) return false;
    if (job->source.count)
        job->spans = span_create((MelFrames){no_values, .count = job->source.count}, 0, error);
    return job->spans || !job->source.count;
}

/* A model that cannot identify a language, and has no help, writes whichever it hears. */
static void plan_languages(Job *job)
{
    const Settings *settings = &job->own.settings;
    job->language = job->own.given_language;
    if (!job->language && !job->own.model->multilingual)
        job->language = model_unnamed_language(job->own.model);
    job->language_settled = job->language;
    job->follows_language =
        !job->language && !settings->no_vad && !settings->mixed_languages && !settings->live_frames;
}

bool job_set_up(Job *job, const Model *model, const Settings *given, JobInput input, Error *error)
{
    const Settings *settings = &job->own.settings;
    if (!check_input(model, input, error) || !job_model_init(&job->own, model, given, error))
        return false;
    job->hands_over = input.hands_over;
    /* So that live text comes a whole stretch at a time. */
    if (job->hands_over && settings->live_frames) job->own.settings.guarded = false;
    plan_languages(job);
    if (input.text) return open_text(job, input.text, error);
    FrameSettings frames = {job->own.model->mel,
                            settings->start,
                            settings->end,
                            settings->reference,
                            settings->channel,
                            settings->no_vad && !settings->live_frames ? 0 : VAD_BINS,
                            {settings->track,
                             settings->language ? settings->language : input.language,
                             input.interrupted},
                            settings->no_bleed,
                            job->hands_over};
    return frames_open(&job->frames, frames, input.path, error);
}
