/* asr align */
#include <stdlib.h>
#include <string.h>

#include "align/align.h"
#include "base/text/seconds.h"
#include "cli/command.h"
#include "cli/files/fingerprint.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"

static const Option options[] = {OUTPUT_OPTIONS("json")};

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

static void warn_of_mismatch(const Reference *reference, const char *audio, const char *text)
{
    if (!reference->is_timed || reference->matched_share >= 0.5) return;
    Error warning;
    error_set(&warning, ASR_OK,
              "warning: only %d%% of %s was heard in %s, so most times are guesses; check that "
              "they belong together, or try -l or a larger model",
              (int)(100 * reference->matched_share), text, audio);
    report_error(&warning);
}

static uint64_t hash_reference(const Reference *reference)
{
    uint64_t hash = fingerprint_bytes(0, reference->ends.data, reference->ends.size);
    for (size_t i = 0; i < reference->word_count; i++)
        hash = fingerprint_text(hash, reference->words[i].text);
    return hash;
}

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_operands(arguments, &error)) return report_error(&error);
    const OutputFlags *flags = arguments->values;
    const char *audio = arguments->operands[0], *text = arguments->operands[1];
    const char *start = arguments_typed(arguments, "start");
    Reference reference = {0};
    if (start)
        seconds_parse((TextSpan){(char *)start, strlen(start)}, false, &reference.audio_start);
    Destination destination;
    Inputs inputs = {0};
    Plan plan = {&inputs, &destination, .text = text};
    interrupt_install();
    bool planned =
        destination_choose(flags, &format_json, INPUT_ONE_FILE, &destination, &error) &&
        align_set_options(arguments->library, arguments_typed(arguments, "task") != NULL, &error) &&
        inputs_add_operand(&inputs, audio, &error) && reference_read(&reference, text, &error);
    plan.choices = planned ? hash_reference(&reference) : 0;
    planned = planned && plan_make(&plan, arguments, &error);
    JobOptions jobs = {.options = arguments->library, .reference = &reference};
    int status = planned ? launch(&plan, &jobs) : interrupt_report(&error);
    if (status == EXIT_SUCCESS) warn_of_mismatch(&reference, audio, text);
    reference_free(&reference);
    plan_free(&plan);
    inputs_free(&inputs);
    return status;
}

const Command align_command = {
    .name = "align",
    .operands = "AUDIO TEXTFILE",
    .summary = "Find the times of a transcript that already exists.",
    .details = "The text keeps its own words, spelling and punctuation, and each line becomes a\n"
               "segment. Words that were not heard get a probability of 0.\n\n"
               "Example:\n  asr align talk.mp3 talk.txt -o talk.srt",
    .options = {options, COUNT_OF(options), sizeof(OutputFlags)},
    .takes_library_options = true,
    .run = run,
    .writes_alone = true,
};
