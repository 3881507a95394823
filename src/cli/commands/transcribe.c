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

static bool check_channel_names(const char *names, Error *error)
{
    return asr_channels_check(NULL, names, error) == ASR_OK;
}

static const Option options[] = {
    OUTPUT_OPTIONS("txt"),
    {{"manifest", 0, "FILE", NULL, "take the inputs from a manifest, and write id<TAB>text rows"},
     FIELD(OPTION_TEXT, manifest)},
    {{"channels", 0, "mix|separate", "mix", "separate transcribes and labels each, as for a call"},
     FIELD(OPTION_CHOICE, channels)},
    {{"channel-names", 0, "NAMES", NULL, "who speaks on each of those, such as Agent,Caller"},
     FIELD(OPTION_TEXT, channel_names),
     .check = check_channel_names},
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

/* OpenAI's algorithm makes a cue of each segment. */
static bool keep_segments_as_cues(const Arguments *arguments, const Destination *destination,
                                  Error *error)
{
    bool has_cues = false;
    for (size_t i = 0; i < destination->format_count; i++)
        has_cues |= destination->formats[i]->has_cues;
    return !has_cues || (asr_layout_set(arguments->layout, "line-length", "0", error) == ASR_OK &&
                         asr_layout_set(arguments->layout, "line-count", "0", error) == ASR_OK &&
                         asr_layout_check(arguments->layout, destination->formats,
                                          destination->format_count, error) == ASR_OK);
}

static bool settle_word_times(const Arguments *arguments, Destination *destination, Error *error)
{
    if (was_typed_as(arguments, "reference", "true") &&
        !keep_segments_as_cues(arguments, destination, error))
        return false;
    for (size_t i = 0; i < destination->format_count; i++) {
        destination->likes_words |= destination->formats[i] == format_named("json") &&
                                    words_are_free(arguments) &&
                                    !was_typed_as(arguments, "word-times", "false");
    }
    return !destination_needs_word_times(destination) ||
           asr_options_set(arguments->library, "word-times", "true", error) == ASR_OK;
}

/* Separate channels need the speaker models only to be named by their voices. */
static bool settle_speakers(const Arguments *arguments, const Destination *destination,
                            JobOptions *jobs, Error *error)
{
    if (!jobs->separate_channels)
        return destination_ask_for_speakers(destination, arguments, error);
    const TranscribeFlags *flags = arguments->values;
    jobs->channel_names = flags->channel_names;
    jobs->channel_speakers = arguments_typed(arguments, "speakers");
    return arguments_typed(arguments, "voices") ||
           asr_options_set(arguments->library, "speakers", "none", error) == ASR_OK;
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
        if (asr_channels_check(inputs->items[i].audio, NULL, error) != ASR_OK) return false;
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
                   destination_choose(arguments, format_named("txt"), input_kind_of(arguments),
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
    .borrows = BORROWS_LAYOUT,
    .takes_library_options = true,
    .run = run,
    .shares_work = true,
};
