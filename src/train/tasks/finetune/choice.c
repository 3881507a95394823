#include "train/tasks/finetune/choice.h"

#include "store/hub/hub.h"
#include "train/tasks/finetune/row_languages.h"

bool choice_is_open(const FinetuneRequest *request, const FinetuneConfig *config)
{
    bool needs_whisper = request->freeze || request->lora_modules || request->short_context ||
                         request->show_example || finetune_window_key(config);
    return !needs_whisper &&
           model_name_is_auto(request->common.init ? request->common.init : model_default_name());
}

static void pass_on(void *user, const char *line)
{
    NOTE((const Observer *)user, "%s", line);
}

Reporter choice_reporter(const Observer *observer)
{
    return (Reporter){observer->progress, pass_on, (void *)observer};
}

static bool main_model_writes(const ModelSet *set, const char *language)
{
    const Language *known = language_find(language, &(Error){0});
    return known && model_set_prefers_main(set, known->code);
}

/* The main model must write the language of every row. */
static bool choose_use(const ModelSet *set, const Manifest *rows, const FinetuneRequest *request,
                       const Observer *observer, ModelUse *use, Error *error)
{
    *use = request->common.task == TASK_TRANSLATE ? USE_TRANSLATION : USE_MAIN;
    const char *given = request->common.language;
    size_t unnamed = 0;
    for (size_t i = 0; *use == USE_MAIN && i < rows->count; i++) {
        const char *language = row_language(&rows->rows[i], given);
        unnamed += !language;
        if (language && !main_model_writes(set, language)) *use = USE_OTHER_LANGUAGES;
    }
    const Model *quick = model_set_first(set);
    if (*use != USE_MAIN || !unnamed || !quick->multilingual) return true;
    Offline *recognizer = offline_create(quick, TASK_TRANSCRIBE, finetune_device(request), 1,
                                         observer->interrupted, error);
    const ModelLanguage *heard = NULL;
    bool ok =
        recognizer && row_languages_detect(rows, given, unnamed, quick, recognizer, &heard, error);
    offline_free(recognizer);
    if (ok && !main_model_writes(set, heard->code)) *use = USE_OTHER_LANGUAGES;
    return ok;
}

char *choice_make(ModelSet *set, const Manifest *rows, const FinetuneRequest *request,
                  const Observer *observer, Error *error)
{
    ModelUse use = USE_MAIN;
    const Model *model = choose_use(set, rows, request, observer, &use, error)
                             ? model_set_get(set, use, choice_reporter(observer), error)
                             : NULL;
    if (!model) return NULL;
    NOTE(observer, "adapting %s with LoRA, since that model would transcribe this speech",
         model->name);
    return text_format(error, "%s", model->name);
}
