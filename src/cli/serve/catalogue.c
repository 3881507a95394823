#include "cli/serve/catalogue.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text/utf8.h"
#include "cli/console/progress_bar.h"
#include "cli/run/launch.h"
#include "store/hub/hub.h"

/* A folder goes by its last part, since clients have no business with the server's paths. */
static char *make_name(const char *given, const char *source, Error *error)
{
    char *folder = !given && path_is_folder(source) ? realpath(source, NULL) : NULL;
    char *name = text_format(error, "%s", given ? given : folder ? path_name(folder) : source);
    if (name) utf8_make_printable(name);
    free(folder);
    return name;
}

static bool add(Catalogue *catalogue, const char *given_name, const char *source, Error *error)
{
    if (!*source || (given_name && !*given_name))
        return FAIL(error, ASR_ERROR_USAGE, "--models: give a list such as base,mine=./tuned");
    if (catalogue->count == MOST_SERVED_MODELS)
        return FAIL(error, ASR_ERROR_USAGE, "--models: the limit is %d", MOST_SERVED_MODELS);
    char *name = make_name(given_name, source, error);
    for (int i = 0; name && i < catalogue->count; i++) {
        if (strcmp(name, catalogue->served[i].name) != 0) continue;
        bool ok = strcmp(source, catalogue->sources[i]) == 0 ||
                  FAIL(error, ASR_ERROR_USAGE,
                       "--models: two are called %s; give one a name, as in NAME=%s", name, source);
        free(name);
        return ok;
    }
    if (!name) return false;
    catalogue->served[catalogue->count].name = name;
    catalogue->sources[catalogue->count] = text_format(error, "%s", source);
    return catalogue->sources[catalogue->count++];
}

bool catalogue_read(Catalogue *catalogue, const Arguments *arguments, const char *list,
                    Error *error)
{
    const char *first = arguments_typed(arguments, "model");
    if (!first && !list) first = model_default_name();
    if (first && !add(catalogue, NULL, first, error)) return false;
    if (!list) return true;
    char *copy = text_format(error, "%s", list);
    bool ok = copy;
    for (char *rest = copy; ok && rest;) {
        char *source = strsep(&rest, ",");
        source += strspn(source, " ");
        const char *name = source[strcspn(source, "=/")] == '=' ? strsep(&source, "=") : NULL;
        ok = add(catalogue, name, source, error);
    }
    free(copy);
    return ok;
}

/* Downloads auto's main model, which an empty job in no language would not need. */
static bool fetch_main(const asr_options *options, asr_recognizer *recognizer, Error *error)
{
    asr_options *english = NULL;
    asr_job *trial = NULL;
    bool ok = asr_options_copy(options, &english, error) == ASR_OK &&
              asr_options_set(english, "language", "en", error) == ASR_OK &&
              (asr_job_submit(recognizer, english, &trial, error) == ASR_OK ||
               error->status == ASR_ERROR_USAGE);
    asr_job_free(trial);
    asr_options_free(english);
    return ok;
}

static bool open_model(Catalogue *catalogue, int index, const Arguments *arguments, Error *error)
{
    const char *source = catalogue->sources[index];
    asr_options *options = arguments->library;
    asr_recognizer **recognizer = &catalogue->served[index].recognizer;
    bool ok = asr_options_set(options, "model", source, error) == ASR_OK &&
              launch_load(options, &catalogue->models[index], recognizer, error) &&
              (!model_name_is_auto(source) || arguments_typed(arguments, "language") ||
               fetch_main(options, *recognizer, error));
    progress_bar_erase();
    if (!ok && catalogue->count > 1 && error->status == ASR_ERROR_USAGE)
        error_prefix(error, "%s", source);
    return ok;
}

bool catalogue_open(Catalogue *catalogue, const Arguments *arguments, Error *error)
{
    for (int i = 0; i < catalogue->count; i++) {
        if (!open_model(catalogue, i, arguments, error)) return false;
    }
    /* Only now, so that auto finds the others in the cache. */
    bool ok = true;
    for (int i = 0; ok && i < catalogue->count; i++)
        ok = asr_model_preload(catalogue->models[i], arguments->library, error) == ASR_OK;
    progress_bar_erase();
    asr_options_set_reporter(arguments->library, NULL, NULL, NULL);
    return ok && (setenv("HF_HUB_OFFLINE", "1", true) == 0 || FAIL_MEMORY(error));
}

void catalogue_free(Catalogue *catalogue)
{
    for (int i = 0; i < catalogue->count; i++) {
        asr_recognizer_free(catalogue->served[i].recognizer);
        asr_model_free(catalogue->models[i]);
        free((char *)catalogue->served[i].name);
        free(catalogue->sources[i]);
    }
}
