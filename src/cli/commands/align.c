/* asr align */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/files/fingerprint.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"

typedef struct {
    OutputFlags output;
    bool verbatim;
} AlignFlags;

static const Option options[] = {
    OUTPUT_OPTIONS("that of the subtitles, or json"),
    {{"verbatim", 0, NULL, NULL,
      "time all the text, with names, directions and what was not spoken"},
     OPTION_SWITCH,
     .offset = offsetof(AlignFlags, verbatim)},
};

static bool check_operands(const Arguments *arguments, Error *error)
{
    if (arguments->operand_count != 2) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "name a recording and its transcript; see 'asr align --help'");
    }
    const char *audio = arguments->operands[0], *text = arguments->operands[1];
    if (path_is_folder(audio))
        return FAIL(error, ASR_ERROR_USAGE, "%s: a folder; name one recording", audio);
    if (path_names_recording(text)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s: the name of a recording; give the recording first, then its text", text);
    }
    return strcmp(audio, "-") != 0 || strcmp(text, "-") != 0 ||
           FAIL(error, ASR_ERROR_USAGE, "-: standard input can be read only once");
}

static bool make_plan(const Arguments *arguments, const asr_script *script,
                      Destination *destination, Plan *plan, Error *error)
{
    const AlignFlags *flags = arguments->values;
    const asr_format *own = asr_script_format(script);
    bool keeps_cues = own && !asr_layout_reflows(arguments->layout);
    plan->choices = fingerprint_text(2 * keeps_cues + flags->verbatim, asr_script_text(script));
    return destination_choose(arguments, own ? own : format_named("json"), INPUT_ONE_FILE,
                              destination, error) &&
           destination_ask_for_speakers(destination, arguments, error) &&
           plan_make(plan, arguments, error);
}

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_operands(arguments, &error)) return report_error(&error);
    const AlignFlags *flags = arguments->values;
    const char *audio = arguments->operands[0], *text = arguments->operands[1];
    Destination destination;
    Inputs inputs = {0};
    Plan plan = {&inputs, &destination, .text = text};
    JobOptions jobs = {.options = arguments->library};
    interrupt_install();
    bool planned = inputs_add_operand(&inputs, audio, &error) &&
                   asr_script_read(text, flags->verbatim, &jobs.script, &error) == ASR_OK &&
                   asr_script_set_options(jobs.script, arguments->library, &error) == ASR_OK &&
                   make_plan(arguments, jobs.script, &destination, &plan, &error);
    int status = planned ? launch(&plan, &jobs) : interrupt_report(&error);
    if (status == EXIT_SUCCESS) asr_script_report(jobs.script, audio, report_line, NULL);
    asr_script_free(jobs.script);
    plan_free(&plan);
    inputs_free(&inputs);
    return status;
}

const Command align_command = {
    .name = "align",
    .operands = "AUDIO TEXTFILE",
    .summary = "Find the times of a transcript or a script, or retime subtitles.",
    .details =
        "The text is a transcript, a script or subtitles, and keeps its own words, spelling\n"
        "and punctuation. Names become speakers. Headings, directions and passages that\n"
        "were not spoken are left out and listed, as is speech that the text lacks.\n"
        "Subtitles keep their cues and get new times.\n\n"
        "Examples:\n  asr align talk.mp3 talk.txt -o talk.srt\n"
        "  asr align film.mkv late.srt -o film.srt",
    .options = {options, COUNT_OF(options), sizeof(AlignFlags)},
    .borrows = BORROWS_LAYOUT,
    .takes_library_options = true,
    .run = run,
    .writes_alone = true,
};
