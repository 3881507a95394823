#include "transcribe/scheduler/job_setup.h"

#include <stdlib.h>
#include <string.h>

#include "decode/decoder.h"

static bool limit_languages(Job *job, Error *error)
{
    const char *list = job->settings.language;
    if (list && !strchr(list, ',')) list = NULL;
    if (!job->language) return language_choice_make(&job->language_choice, job->model, list, error);
    return (!list && !job->settings.mixed_languages) ||
           FAIL(error, ASR_ERROR_USAGE,
                "this model has one language, so it takes neither a list of them nor "
                "mixed-languages");
}

static bool take_own_task(Job *job, Error *error)
{
    if (!job->model->prefers_translation || settings_given(&job->settings, "task")) return true;
    job->settings.task = TASK_TRANSLATE;
    return !job->settings.live_frames ||
           FAIL(error, ASR_ERROR_USAGE,
                "this model translates, which live text cannot; set task to transcribe");
}

static void suit_live(Job *job)
{
    Settings *settings = &job->settings;
    if (!settings->live_frames) return;
    settings->live_frames = MAX(MIN(settings->live_frames, job->model->window_frames / 3), 1);
    settings->no_fallback = true;
}

static bool suit_model(Job *job, Error *error)
{
    Settings *settings = &job->settings;
    const char *language = settings_language(settings);
    JobRequest request = {.language = language,
                          .detect_language =
                              (settings->language && !language) || settings->mixed_languages,
                          .translate = settings->task == TASK_TRANSLATE,
                          .prompt = settings->prompt && *settings->prompt,
                          .reference = settings->reference};
    if (!job->model->family->admit(job->model, &request, &job->language, error)) return false;
    if (!job->language && !job->model->multilingual)
        job->language = model_unnamed_language(job->model);
    job->language_settled = job->language;
    if (!limit_languages(job, error) || !settings_choose_decoder(settings, job->model, error))
        return false;
    suit_live(job);
    if (!settings_choose_guard(settings, job->model, error)) return false;
    job->follows_language =
        !job->language && !settings->no_vad && !settings->mixed_languages && !settings->live_frames;
    return true;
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

static bool check_input(const Job *job, JobInput input, Error *error)
{
    if (job->model->network->config.source != SOURCE_TEXT) {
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
    if (!text_source_read(&job->source, job->model, text, error)) return false;
    if (job->source.count)
        job->spans = span_create((MelFrames){no_values, .count = job->source.count}, 0, error);
    return job->spans || !job->source.count;
}

bool job_set_up(Job *job, JobInput input, Error *error)
{
    const Settings *settings = &job->settings;
    if (!settings_check(settings, error) || !check_input(job, input, error) ||
        !take_own_task(job, error) || !suit_model(job, error) || !encode_prompt(job, error))
        return false;
    if (input.text) return open_text(job, input.text, error);
    FrameSettings frames = {job->model->mel,
                            settings->start,
                            settings->end,
                            settings->reference,
                            settings->channel,
                            settings->no_vad && !settings->live_frames ? 0 : VAD_BINS,
                            {settings->track,
                             settings->language ? settings->language : input.language,
                             input.interrupted},
                            settings->no_bleed};
    return frames_open(&job->frames, frames, input.path, error);
}
