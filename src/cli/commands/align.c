/* asr align */
#include <stdlib.h>
#include <string.h>

#include "align/align.h"
#include "align/unspoken.h"
#include "base/text/seconds.h"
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

static void report_differences(const Reference *reference, const char *audio, const char *text)
{
    if (!reference->is_timed) return;
    unspoken_report(reference, text, audio, printed_notes);
    if (reference->belongs && reference->matched_share >= 0.5) return;
    report_notice("warning: only %d%% of %s was heard in %s%s; check that they belong together, or "
                  "try -l or a larger model",
                  (int)(100 * reference->matched_share), text, audio,
                  reference->belongs && reference->is_script ? "" : ", so most times are guesses");
}

/* Subtitles keep their cues, unless another layout is asked for. */
static bool choose_destination(const Arguments *arguments, const Reference *reference,
                               Destination *destination, Error *error)
{
    const Format *own = align_own_format(reference);
    if (!destination_choose(arguments->values, own ? own : &format_json, INPUT_ONE_FILE,
                            destination, error))
        return false;
    destination->layout.keeps_cues = own && !layout_of_cues_was_typed(arguments);
    return true;
}

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_operands(arguments, &error)) return report_error(&error);
    const AlignFlags *flags = arguments->values;
    const char *audio = arguments->operands[0], *text = arguments->operands[1];
    const char *start = arguments_typed(arguments, "start");
    Reference reference = {.is_script = !flags->verbatim};
    if (start)
        seconds_parse((TextSpan){(char *)start, strlen(start)}, false, &reference.audio_start);
    Destination destination;
    Inputs inputs = {0};
    Plan plan = {&inputs, &destination, .text = text};
    interrupt_install();
    bool planned =
        align_set_options(arguments->library, arguments_typed(arguments, "task") != NULL, &error) &&
        inputs_add_operand(&inputs, audio, &error) && reference_read(&reference, text, &error) &&
        choose_destination(arguments, &reference, &destination, &error);
    plan.choices = planned ? fingerprint_text(2 * destination.layout.keeps_cues + flags->verbatim,
                                              reference.content)
                           : 0;
    planned = planned && plan_make(&plan, arguments, &error);
    JobOptions jobs = {.options = arguments->library, .reference = &reference};
    int status = planned ? launch(&plan, &jobs) : interrupt_report(&error);
    if (status == EXIT_SUCCESS) report_differences(&reference, audio, text);
    reference_free(&reference);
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
    .takes_library_options = true,
    .run = run,
    .writes_alone = true,
};
