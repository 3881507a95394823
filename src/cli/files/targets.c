#include "cli/files/targets.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/files/model_files.h"
#include "cli/files/output.h"
#include "cli/files/replace.h"
#include "store/hub/hub.h"

static bool add_if_present(Targets *targets, const char *path, Error *error)
{
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           file_set_add(targets, &status, error);
}

bool targets_add(Targets *targets, const char *output, Error *error)
{
    if (strcmp(output, "-") == 0) return true;
    char *target = replace_resolve(output, error);
    char *partial = target ? text_format(error, "%s" PARTIAL_SUFFIX, target) : NULL;
    bool ok = partial && add_if_present(targets, output, error) &&
              add_if_present(targets, partial, error);
    free(partial);
    free(target);
    return ok;
}

static bool spare_kaldi_folder(const Targets *targets, const char *folder, Error *error)
{
    static const char *const names[] = {"wav.scp", "segments", "text", "utt2spk", "utt2lang"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(names); i++) {
        char *path = text_format(error, "%s%s%s", folder, path_separator(folder), names[i]);
        ok = path && (path_is_folder(path) || targets_spare(targets, path, error));
        free(path);
    }
    return ok;
}

bool targets_spare(const Targets *targets, const char *input, Error *error)
{
    if (!input || !targets->tree) return true;
    struct stat status;
    bool is_stdin = strcmp(input, "-") == 0;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(input, &status)) != 0) return true;
    if (!is_stdin && S_ISDIR(status.st_mode)) return spare_kaldi_folder(targets, input, error);
    return !file_set_has(targets, &status) ||
           FAIL(error, ASR_ERROR_USAGE, "%s: an output would overwrite this input; change -o",
                is_stdin ? "standard input" : input);
}

static bool spare_model_folder(const Targets *targets, const char *folder, Error *error)
{
    PathList files = {0};
    bool ok = !folder || !targets->tree || model_files_list(folder, &files, error);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = targets_spare(targets, files.items[i], error);
    path_list_free(&files);
    return ok;
}

bool targets_spare_options(const Targets *targets, const Arguments *arguments, Error *error)
{
    const char *model = arguments_typed(arguments, "model");
    bool ok = spare_model_folder(targets, model ? model : model_default_name(), error);
    const asr_option_info *option = NULL;
    for (size_t i = 0; ok && (option = asr_option_at(i)); i++) {
        if (option->argument && strcmp(option->argument, "FILE") == 0)
            ok = targets_spare(targets, arguments->typed[i], error);
    }
    return ok;
}

bool targets_spare_model(const Targets *targets, const asr_model *model, Error *error)
{
    const char *description = asr_model_describe(model);
    json_t *facts = json_parse_object(description, strlen(description), "the model", error);
    bool ok = facts && spare_model_folder(
                           targets, json_string_value(json_object_get(facts, "folder")), error);
    json_decref(facts);
    return ok;
}
