/* asr info and asr pull */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/text/utf8.h"
#include "cli/command.h"
#include "cli/console/progress_bar.h"
#include "cli/console/terminal.h"
#include "cli/process/interrupt.h"

typedef struct {
    bool json;
} InfoFlags;

static const Option info_options[] = {
    {{"json", 0, NULL, NULL, "print one JSON object"},
     .type = OPTION_SWITCH,
     .offset = offsetof(InfoFlags, json)},
};

typedef struct {
    bool speakers;
} PullFlags;

static const Option pull_options[] = {
    {{"speakers", 0, NULL, NULL, "also download the models that label speakers"},
     .type = OPTION_SWITCH,
     .offset = offsetof(PullFlags, speakers)},
};

/* Free `*options` even after a failure. */
static bool choose_model(const Arguments *arguments, asr_options **options, Error *error)
{
    if (arguments->operand_count > 1) {
        return FAIL(error, ASR_ERROR_USAGE, "%s: name one model at a time", arguments->operands[1]);
    }
    if (asr_options_create(options, error) != ASR_OK) return false;
    report_model_work(*options);
    return !arguments->operand_count ||
           asr_options_set(*options, "model", arguments->operands[0], error) == ASR_OK;
}

static bool print_description(const char *text, Error *error)
{
    json_t *description = json_parse_object(text, strlen(text), "the model's description", error);
    if (!description) return false;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(description, key, value)
    {
        printf("%-20s ", key);
        if (json_is_string(value)) {
            terminal_put(json_string_value(value), stdout);
        } else {
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        }
        putchar('\n');
    }
    json_decref(description);
    return true;
}

static int run_info(const Arguments *arguments)
{
    const InfoFlags *flags = arguments->values;
    Error error;
    asr_options *options = NULL;
    asr_model *model = NULL;
    ProgressBar bar = progress_bar_create();
    interrupt_install();
    bool ok = choose_model(arguments, &options, &error) &&
              asr_model_open(options, progress_bar_report, &bar, &model, &error) == ASR_OK;
    progress_bar_clear(&bar);
    if (ok && flags->json) puts(asr_model_describe(model));
    if (ok && !flags->json) ok = print_description(asr_model_describe(model), &error);
    asr_model_free(model);
    asr_options_free(options);
    return ok ? EXIT_SUCCESS : interrupt_report(&error);
}

static int run_pull(const Arguments *arguments)
{
    const PullFlags *flags = arguments->values;
    Error error;
    asr_options *options = NULL;
    char *folder = NULL;
    ProgressBar bar = progress_bar_create();
    interrupt_install();
    bool ok =
        choose_model(arguments, &options, &error) &&
        (!flags->speakers || asr_options_set(options, "speakers", "auto", &error) == ASR_OK) &&
        asr_speakers_pull(options, &error) == ASR_OK &&
        asr_model_pull(options, progress_bar_report, &bar, &folder, &error) == ASR_OK;
    progress_bar_clear(&bar);
    /* A script needs the path exactly. */
    if (ok && isatty(STDOUT_FILENO)) utf8_make_printable(folder);
    if (ok) puts(folder);
    free(folder);
    asr_options_free(options);
    return ok ? EXIT_SUCCESS : interrupt_report(&error);
}

#define ABOUT_MODELS                                                                               \
    "MODEL is auto, parakeet, parakeet-ctc, a size of Whisper (tiny, base, small, medium,\n"       \
    "large-v3, turbo, tiny.en...), a hub name owner/name, or a folder. The default is "            \
    "$ASR_MODEL,\n"                                                                                \
    "else auto. A size or a hub name may end in @REVISION: a branch, a tag, refs/pr/N or a "       \
    "commit.\n\n"

const Command info_command = {
    .name = "info",
    .operands = "[MODEL]",
    .summary = "Describe a model, downloading it if need be.",
    .details = ABOUT_MODELS "Example:\n  asr info small",
    .options = {info_options, COUNT_OF(info_options), sizeof(InfoFlags)},
    .run = run_info,
};

const Command pull_command = {
    .name = "pull",
    .operands = "[MODEL]",
    .summary = "Download or mend a model, and print its folder.",
    .details = ABOUT_MODELS "Example:\n  asr pull turbo",
    .options = {pull_options, COUNT_OF(pull_options), sizeof(PullFlags)},
    .run = run_pull,
};
