/* asr transcribe */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/progress_bar.h"
#include "cli/runner.h"

typedef struct {
    char *output, *format, *manifest;
    bool force;
} Flags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(Flags, name)

static const Option options[] = {
    {{"output", 'o', "PATH", NULL, "a file, or a folder for several inputs or formats"},
     FIELD(OPTION_TEXT, output)},
    {{"format", 'f', "LIST", NULL,
      "txt, json, srt, vtt, tsv, ctm, textgrid (default by -o, else txt)"},
     FIELD(OPTION_TEXT, format)},
    {{"manifest", 0, "FILE", NULL, "take the inputs from a manifest, and write id<TAB>text rows"},
     FIELD(OPTION_TEXT, manifest)},
    {{"force", 0, NULL, NULL, "replace outputs that are already in the folder"},
     FIELD(OPTION_SWITCH, force)},
};

static bool check_operands(const Arguments *arguments, Error *error)
{
    const Flags *flags = arguments->values;
    if (flags->manifest && arguments->operand_count) {
        return FAIL(error, ASR_ERROR_USAGE, "%s: give either inputs or --manifest, not both",
                    arguments->operands[0]);
    }
    if (!flags->manifest && !arguments->operand_count) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "name a file, a folder, or - for standard input; see 'asr transcribe --help'");
    }
    int dashes = 0;
    for (int i = 0; i < arguments->operand_count; i++) {
        dashes += strcmp(arguments->operands[i], "-") == 0;
    }
    return dashes <= 1 || FAIL(error, ASR_ERROR_USAGE, "-: standard input can be read only once");
}

static Source source_of(const Arguments *arguments)
{
    const Flags *flags = arguments->values;
    if (flags->manifest) return SOURCE_MANIFEST;
    bool many = arguments->operand_count > 1 || path_is_folder(arguments->operands[0]);
    return many ? SOURCE_MANY_FILES : SOURCE_ONE_FILE;
}

static bool complete_options(asr_options *library, const Destination *destination, Error *error)
{
    return !destination_needs_word_times(destination) ||
           asr_options_set(library, "word-times", "true", error) == ASR_OK;
}

static bool gather_inputs(const Arguments *arguments, Inputs *inputs, Error *error)
{
    const Flags *flags = arguments->values;
    if (flags->manifest) return inputs_read_manifest(inputs, flags->manifest, error);
    for (int i = 0; i < arguments->operand_count; i++) {
        if (!inputs_add_operand(inputs, arguments->operands[i], error)) return false;
    }
    return true;
}

static bool has_work(const Plan *plan)
{
    return plan->inputs->count > plan->kept;
}

/* Finds an unwritable destination now, and not after an hour's work. */
static bool open_destination(const Plan *plan, Output *shared, Error *error)
{
    const char *path = plan->destination->path;
    if (plan->destination->is_folder) return !has_work(plan) || output_probe_folder(path, error);
    return output_open(shared, path, error) &&
           (shared->is_stream || !has_work(plan) || output_probe_file(path, error));
}

/* The empty job shows, once and not for every input, whether the options suit the model. */
static bool load(const asr_options *library, asr_model **model, asr_recognizer **recognizer,
                 Error *error)
{
    ProgressBar bar = progress_bar_create();
    asr_job *trial = NULL;
    bool ok = asr_model_open(library, progress_bar_report, &bar, model, error) == ASR_OK &&
              asr_recognizer_create(*model, library, recognizer, error) == ASR_OK &&
              asr_job_submit(*recognizer, library, &trial, error) == ASR_OK;
    asr_job_free(trial);
    progress_bar_clear(&bar);
    return ok;
}

static int carry_out(const Arguments *arguments, const Plan *plan)
{
    JobOptions job_options = {arguments->library, arguments->language_given};
    Error error;
    Output shared = {0};
    asr_model *model = NULL;
    asr_recognizer *recognizer = NULL;
    bool ready = open_destination(plan, &shared, &error) &&
                 (!has_work(plan) || load(arguments->library, &model, &recognizer, &error));
    interrupt_forward(recognizer);
    int status = ready ? runner_run(plan, recognizer, &job_options,
                                    plan->destination->is_folder ? NULL : &shared)
                       : interrupt_report(&error);
    interrupt_forward(NULL);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    output_free(&shared);
    return status;
}

static int run(const Arguments *arguments)
{
    const Flags *flags = arguments->values;
    Error error;
    Destination destination;
    Inputs inputs = {0};
    Plan plan = {0};
    interrupt_install();
    bool planned = check_operands(arguments, &error) &&
                   destination_choose(flags->output, flags->format, source_of(arguments),
                                      &destination, &error) &&
                   complete_options(arguments->library, &destination, &error) &&
                   gather_inputs(arguments, &inputs, &error) &&
                   plan_make(&inputs, &destination, flags->manifest, flags->force, &plan, &error);
    int status = planned ? carry_out(arguments, &plan) : interrupt_report(&error);
    plan_free(&plan);
    inputs_free(&inputs);
    return status;
}

const Command transcribe_command = {
    .name = "transcribe",
    .operands = "INPUT...",
    .summary = "Write down what is said in recordings.",
    .details =
        "An input is a file, a folder, or - for standard input. Results go to standard output\n"
        "unless -o is given. An output folder mirrors the input's tree and keeps what it\n"
        "already holds, so running the same command again finishes an interrupted job.\n\n"
        "Examples:\n"
        "  asr transcribe talk.mp3\n"
        "  asr transcribe -m small -f srt,txt -o transcripts archive\n"
        "  asr transcribe --manifest test.tsv -o hypotheses.tsv",
    .options = {options, COUNT_OF(options), sizeof(Flags)},
    .takes_library_options = true,
    .run = run,
};
