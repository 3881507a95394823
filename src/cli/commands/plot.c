/* asr plot */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/command.h"
#include "cli/console/progress_bar.h"
#include "cli/files/output.h"
#include "cli/files/targets.h"
#include "cli/process/interrupt.h"
#include "data/folders/paths.h"

typedef struct {
    char *output;
    bool force;
} PlotFlags;

static const Option options[] = {
    {{"output", 'o', "FILE", NULL, "ending in .png, .svg (with labels) or .npy"},
     .type = OPTION_TEXT,
     .offset = offsetof(PlotFlags, output)},
    {{"force", 0, NULL, NULL, "keep no backup of a file that is replaced"},
     OPTION_SWITCH,
     .offset = offsetof(PlotFlags, force)},
};

static bool choose_format(const char *path, asr_plot_format *format, Error *error)
{
    static const char *const extensions[] = {
        [ASR_PLOT_PNG] = "png", [ASR_PLOT_SVG] = "svg", [ASR_PLOT_NPY] = "npy"};
    for (size_t i = 0; path && i < COUNT_OF(extensions); i++) {
        *format = (asr_plot_format)i;
        if (strcasecmp(path_extension(path), extensions[i]) == 0) return true;
    }
    return FAIL(error, ASR_ERROR_USAGE, "--output: name a file that ends in .png, .svg or .npy");
}

/* Only a file can be looked at before it is drawn. */
static bool state_track(const asr_options *library, const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    int track = 0;
    char *notice = NULL;
    if (asr_choose_track(library, path, &track, &notice, error) != ASR_OK) return false;
    if (notice) report_notice("%s: %s", path, notice);
    free(notice);
    return true;
}

static bool draw(const Arguments *arguments, const Targets *targets, asr_plot_format format,
                 void **bytes, size_t *size, Error *error)
{
    const asr_options *library = arguments->library;
    asr_model *model = NULL;
    asr_recognizer *recognizer = NULL;
    ProgressBar bar = progress_bar_create();
    bool ok = state_track(library, arguments->operands[0], error) &&
              asr_model_open(library, progress_bar_report, &bar, &model, error) == ASR_OK &&
              targets_spare_model(targets, model, error) &&
              asr_recognizer_create(model, library, &recognizer, error) == ASR_OK;
    progress_bar_clear(&bar);
    interrupt_forward(recognizer);
    ok = ok && asr_plot(recognizer, library, arguments->operands[0], format, bytes, size, error) ==
                   ASR_OK;
    interrupt_forward(NULL);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    return ok;
}

static int run(const Arguments *arguments)
{
    if (arguments->operand_count != 1)
        return report_usage("name one recording; see 'asr plot --help'");
    const PlotFlags *flags = arguments->values;
    const char *path = flags->output;
    Targets targets = {0};
    Error error;
    asr_plot_format format = ASR_PLOT_PNG;
    void *bytes = NULL;
    size_t size = 0;
    interrupt_install();
    bool ok = choose_format(path, &format, &error) && targets_add(&targets, path, &error) &&
              targets_spare(&targets, arguments->operands[0], &error) &&
              targets_spare_options(&targets, arguments, &error) &&
              (output_names_stream(path) || output_probe_file(path, &error)) &&
              draw(arguments, &targets, format, &bytes, &size, &error);
    Buffer picture = {0};
    if (ok) buffer_append(&picture, bytes, size);
    ok = ok && output_save(path, &picture, (Replacement){.force = flags->force}, &error);
    buffer_free(&picture);
    free(bytes);
    file_set_free(&targets);
    return ok ? EXIT_SUCCESS : interrupt_report(&error);
}

const Command plot_command = {
    .name = "plot",
    .operands = "AUDIO -o FILE",
    .summary = "Draw a recording's spectrogram and the model's attention.",
    .details =
        "It draws the first window that holds any sound; --start and --end choose another.\n\n"
        "Example:\n  asr plot talk.mp3 --start 60 --end 70 -o talk.svg",
    .options = {options, COUNT_OF(options), sizeof(PlotFlags)},
    .takes_library_options = true,
    .run = run,
    .writes_alone = true,
};
