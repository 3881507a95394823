#include "transcribe/scheduler/job_model.h"

#include <stdlib.h>
#include <string.h>

#include "decode/decoder.h"

static bool limit_languages(JobModel *use, Error *error)
{
    const char *list = use->settings.language;
    if (list && !strchr(list, ',')) list = NULL;
    if (!use->given_language && !use->model->multilingual) return true;
    if (!use->given_language)
        return language_choice_make(&use->language_choice, use->model, list, error);
    return (!list && !use->settings.mixed_languages) ||
           FAIL(error, ASR_ERROR_USAGE,
                "this model has one language, so it takes neither a list of them nor "
                "mixed-languages");
}

static bool take_own_task(JobModel *use, Error *error)
{
    if (!use->model->prefers_translation || settings_given(&use->settings, "task")) return true;
    use->settings.task = TASK_TRANSLATE;
    return !use->settings.live_frames ||
           FAIL(error, ASR_ERROR_USAGE,
                "this model translates, which live text cannot; set task to transcribe");
}

static void suit_live(JobModel *use)
{
    Settings *settings = &use->settings;
    if (!settings->live_frames) return;
    settings->live_frames = MAX(MIN(settings->live_frames, use->model->window_frames / 3), 1);
    settings->no_fallback = true;
}

static bool suit_model(JobModel *use, Error *error)
{
    Settings *settings = &use->settings;
    const char *language = settings_language(settings);
    JobRequest request = {.language = language,
                          .detect_language =
                              (settings->language && !language) || settings->mixed_languages,
                          .translate = settings->task == TASK_TRANSLATE,
                          .prompt = settings->prompt && *settings->prompt,
                          .reference = settings->reference};
    if (!use->model->family->admit(use->model, &request, &use->given_language, error)) return false;
    if (!limit_languages(use, error) || !settings_choose_decoder(settings, use->model, error))
        return false;
    suit_live(use);
    return settings_choose_guard(settings, use->model, error);
}

static bool encode_prompt(JobModel *use, Error *error)
{
    const char *prompt = use->settings.prompt ? use->settings.prompt : "";
    prompt += strspn(prompt, " \t\r\n");
    int length = (int)strlen(prompt);
    while (length && strchr(" \t\r\n", prompt[length - 1])) length--;
    if (!length) return true;
    char *spaced = text_format(error, " %.*s", length, prompt);
    bool ok = spaced && tokenizer_encode(use->model->tokenizer, spaced, &use->earlier, error);
    free(spaced);
    const int32_t *tokens = (const int32_t *)use->earlier.data;
    for (size_t i = 0; ok && i < use->earlier.size / sizeof *tokens; i++) {
        ok = tokens[i] < use->model->tokens.text_end ||
             FAIL(error, ASR_ERROR_FORMAT,
                  "the model's tokenizer.json has text among its special tokens");
    }
    return ok;
}

bool job_model_init(JobModel *use, const Model *model, const Settings *settings, Error *error)
{
    *use = (JobModel){.model = model};
    return (settings ? options_copy(&settings_table, &use->settings, settings, error)
                     : options_init(&settings_table, &use->settings, error)) &&
           settings_check(&use->settings, error) && take_own_task(use, error) &&
           suit_model(use, error) && encode_prompt(use, error);
}

void job_model_free(JobModel *use)
{
    buffer_free(&use->earlier);
    phrase_tree_free(&use->own_phrases);
    buffer_free(&use->language_choice.banned);
    options_free(&settings_table, &use->settings);
}
