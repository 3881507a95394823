/* asr transcribe */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/files/fingerprint.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"

enum { CHANNELS_MIX, CHANNELS_SEPARATE };

typedef struct {
    OutputFlags out;
    char *manifest, *channel_names;
    int channels;
} TranscribeFlags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(TranscribeFlags, name)

static const Option options[] = {
    OUTPUT_OPTIONS("txt"),
    {{"manifest", 0, "FILE", NULL, "take the inputs from a manifest, and write id<TAB>text rows"},
     FIELD(OPTION_TEXT, manifest)},
    {{"channels", 0, "mix|separate", "mix", "separate transcribes and labels each, as for a call"},
     FIELD(OPTION_CHOICE, channels)},
    {{"channel-names", 0, "NAMES", NULL, "who speaks on each of those, such as Agent,Caller"},
     FIELD(OPTION_TEXT, channel_names),
     .check = channel_names_check},
};

static bool check_options(const Arguments *arguments, Error *error)
{
    const TranscribeFlags *flags = arguments->values;
    if (flags->manifest &&
        (arguments_typed(arguments, "start") || arguments_typed(arguments, "end"))) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "--start and --end do not go with --manifest; give its rows 'start' and 'end' "
                    "columns");
    }
    if (flags->channel_names && flags->channels != CHANNELS_SEPARATE)
        return FAIL(error, ASR_ERROR_USAGE, "--channel-names needs --channels separate");
    if (flags->channel_names && arguments_typed(arguments, "voices"))
        return FAIL(error, ASR_ERROR_USAGE, "give either --channel-names or --voices, not both");
    return flags->channels != CHANNELS_SEPARATE || !arguments_typed(arguments, "channel") ||
           FAIL(error, ASR_ERROR_USAGE, "give either --channel or --channels separate, not both");
}

static bool check_operands(const Arguments *arguments, Error *error)
{
    const TranscribeFlags *flags = arguments->values;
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

static InputKind input_kind_of(const Arguments *arguments)
{
    const TranscribeFlags *flags = arguments->values;
    if (flags->manifest) return INPUT_MANIFEST;
    bool many = arguments->operand_count > 1 || path_is_folder(arguments->operands[0]);
    return many ? INPUT_MANY_FILES : INPUT_ONE_FILE;
}

static bool was_typed_as(const Arguments *arguments, const char *name, const char *value)
{
    const char *typed = arguments_typed(arguments, name);
    return typed && strcmp(typed, value) == 0;
}

/* The review has aligned the text already, unless one of these turns it off. */
static bool words_are_free(const Arguments *arguments)
{
    return !was_typed_as(arguments, "reference", "true") &&
           !was_typed_as(arguments, "no-vad", "true") &&
           !was_typed_as(arguments, "task", "translate") &&
           !was_typed_as(arguments, "attention", "free");
}

static bool settle_word_times(const Arguments *arguments, Destination *destination, Error *error)
{
    Layout *layout = &destination->layout;
    if (was_typed_as(arguments, "reference", "true")) {
        Layout as_heard = *layout;
        as_heard.keeps_cues = true;
        if (!layout_check(&as_heard, destination->formats, destination->format_count, error))
            return false;
        layout->line_length = layout->line_count = 0;
    }
    for (size_t i = 0; i < destination->format_count; i++) {
        destination->likes_words |= destination->formats[i] == &format_json &&
                                    words_are_free(arguments) &&
                                    !was_typed_as(arguments, "word-times", "false");
    }
    return !destination_needs_word_times(destination) ||
           asr_options_set(arguments->library, "word-times", "true", error) == ASR_OK;
}

/* A separate channel is one speaker, whose voice is analysed only to find their name. */
static bool settle_speakers(const Arguments *arguments, const Destination *destination,
                            JobOptions *jobs, Error *error)
{
    if (!jobs->separate_channels)
        return destination_ask_for_speakers(destination, arguments, error);
    const TranscribeFlags *flags = arguments->values;
    const char *count = arguments_typed(arguments, "speakers");
    jobs->channel_speakers.list = flags->channel_names;
    return (!count || strcmp(count, "none") == 0 ||
            speaker_count_parse(count, &jobs->channel_speakers.wanted, error)) &&
           asr_options_set(arguments->library, "speakers",
                           arguments_typed(arguments, "voices") ? "1" : "none", error) == ASR_OK;
}

static bool gather_inputs(const Arguments *arguments, Inputs *inputs, Error *error)
{
    const TranscribeFlags *flags = arguments->values;
    if (flags->manifest) return inputs_read_manifest(inputs, flags->manifest, error);
    for (int i = 0; i < arguments->operand_count; i++) {
        if (!inputs_add_operand(inputs, arguments->operands[i], error)) return false;
    }
    return true;
}

static bool check_separable(const Inputs *inputs, Error *error)
{
    for (size_t i = 0; !inputs->from_manifest && i < inputs->count; i++) {
        if (!channels_check_separable(inputs->items[i].audio, error)) return false;
    }
    return true;
}

static int run(const Arguments *arguments)
{
    const TranscribeFlags *flags = arguments->values;
    Error error;
    Destination destination;
    Inputs inputs = {0};
    Plan plan = {&inputs, &destination, flags->manifest, .choices = (uint64_t)flags->channels};
    if (flags->channel_names) plan.choices = fingerprint_text(plan.choices, flags->channel_names);
    JobOptions jobs = {.options = arguments->library,
                       .language_given = arguments_typed(arguments, "language") != NULL,
                       .channel_given = arguments_typed(arguments, "channel") != NULL,
                       .separate_channels = flags->channels == CHANNELS_SEPARATE};
    interrupt_install();
    bool planned = check_operands(arguments, &error) && check_options(arguments, &error) &&
                   destination_choose(&flags->out, &format_txt, input_kind_of(arguments),
                                      &destination, &error) &&
                   settle_word_times(arguments, &destination, &error) &&
                   settle_speakers(arguments, &destination, &jobs, &error) &&
                   gather_inputs(arguments, &inputs, &error) &&
                   (!jobs.separate_channels || check_separable(&inputs, &error)) &&
                   plan_make(&plan, arguments, &error);
    int status = planned ? launch(&plan, &jobs) : interrupt_report(&error);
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
        "unless -o is given. An output folder mirrors the input's tree. Running the same command\n"
        "again goes on from where it stopped, and leaves finished transcripts alone. Any other\n"
        "file that an output replaces is kept as NAME.~1~.\n\n"
        "Examples:\n"
        "  asr transcribe talk.mp3\n"
        "  asr transcribe -m small -f srt,txt -o transcripts archive\n"
        "  asr transcribe --speakers auto interview.mp3\n"
        "  asr transcribe --manifest test.tsv -o hypotheses.tsv",
    .options = {options, COUNT_OF(options), sizeof(TranscribeFlags)},
    .takes_library_options = true,
    .run = run,
    .shares_work = true,
};
