/* asr convert */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/files/output.h"
#include "cli/files/targets.h"
#include "cli/run/destination.h"
#include "text/interner.h"
#include "transcript/readers/read.h"

typedef struct {
    OutputFlags out;
    bool reflow;
} ConvertFlags;

static const Option options[] = {
    OUTPUT_OPTIONS("txt"),
    {{"reflow", 0, NULL, NULL, "make new cues from subtitles, as any rule of lines or times does"},
     .type = OPTION_SWITCH,
     .offset = offsetof(ConvertFlags, reflow)},
};

static bool check_operands(const Arguments *arguments, Error *error)
{
    if (!arguments->operand_count)
        return FAIL(error, ASR_ERROR_USAGE, "name a transcript; see 'asr convert --help'");
    for (int i = 0; i < arguments->operand_count; i++) {
        const char *path = arguments->operands[i];
        if (path_is_folder(path))
            return FAIL(error, ASR_ERROR_USAGE,
                        "%s: a folder; name the transcripts in it, as with *.json", path);
        if (path_names_recording(path))
            return FAIL(error, ASR_ERROR_USAGE, "%s: the name of a recording; use 'asr transcribe'",
                        path);
    }
    return true;
}

static bool check_destination(const Arguments *arguments, const Destination *destination,
                              Error *error)
{
    bool has_cues = false;
    for (size_t i = 0; i < destination->format_count; i++)
        has_cues |= destination->formats[i]->has_cues;
    if (((const ConvertFlags *)arguments->values)->reflow && !has_cues)
        return FAIL(error, ASR_ERROR_USAGE,
                    "--reflow is for srt, vtt or ass; choose that with -f, or leave it out");
    const Format *format = destination->formats[0];
    return destination->is_folder || arguments->operand_count == 1 || !format->stands_alone ||
           FAIL(error, ASR_ERROR_USAGE,
                "%s holds one recording, so several need a folder: add -o FOLDER", format->name);
}

/* The caller frees it. */
static char *output_path(const Destination *destination, const char *input, size_t format,
                         Error *error)
{
    if (!destination->is_folder) return text_format(error, "%s", destination->path);
    const char *name = strcmp(input, "-") == 0 ? "stdin" : path_name(input);
    return destination_path(
        destination, &(Input){.name = name, .stem_length = path_stem_length(name)}, format, error);
}

/* Before anything is written: no output may be an input, or that of two. */
static bool check_outputs(const Arguments *arguments, const Destination *destination, Error *error)
{
    Targets targets = {0};
    Interner names = {0};
    bool ok = true;
    for (int i = 0; ok && i < arguments->operand_count; i++) {
        for (size_t k = 0; ok && k < destination->format_count; k++) {
            char *path = output_path(destination, arguments->operands[i], k, error);
            int32_t count = names.count;
            ok = path && targets_add(&targets, path, error) &&
                 interner_add(&names, path, strlen(path), error) >= 0 &&
                 (names.count > count || !destination->is_folder ||
                  FAIL(error, ASR_ERROR_USAGE,
                       "%s and another input would both be written to %s; rename one, or give each "
                       "its own -o",
                       arguments->operands[i], path));
            free(path);
        }
    }
    for (int i = 0; ok && i < arguments->operand_count; i++)
        ok = targets_spare(&targets, arguments->operands[i], error);
    file_set_free(&targets);
    interner_free(&names);
    return ok;
}

static bool check_content(const Transcript *transcript, const char *path,
                          const Destination *destination, Error *error)
{
    bool has_speakers = transcript->channel_count || transcript->summary.turn_count,
         has_probabilities = false;
    if (!transcript->segments.first) return true;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next) {
        has_speakers |= segment->public.speaker != NULL;
        for (const asr_word *word = segment->public.words; word; word = word->next)
            has_probabilities |= !isnan(word->probability);
    }
    for (size_t i = 0; i < destination->format_count; i++) {
        if (destination->formats[i]->needs_speakers && !has_speakers) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "%s: names no speakers, which %s is made of; transcribe with --speakers",
                        path, destination->formats[i]->name);
        }
    }
    return !destination->layout.doubtful || has_probabilities ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: has no probabilities of words; convert JSON that has them, or leave out "
                "--doubtful",
                path);
}

static bool write_outputs(const Transcript *transcript, const char *input,
                          const Destination *destination, const Layout *layout, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < destination->format_count; i++) {
        Buffer content = {0};
        char *path = output_path(destination, input, i, error);
        ok = path &&
             transcript_write(transcript, destination->formats[i], layout, &content, error) &&
             output_save(path, &content, (Replacement){.force = destination->force}, error);
        buffer_free(&content);
        free(path);
    }
    return ok;
}

static bool convert(const char *input, const Destination *destination, bool reflow, Error *error)
{
    Transcript transcript = {0};
    bool ok = transcript_read(input, &transcript, error) &&
              check_content(&transcript, input, destination, error) &&
              (transcript.audio || transcript_set_source(&transcript, input, transcript.id, error));
    Layout layout = destination->layout;
    layout.keeps_cues = transcript.is_subtitles && !reflow;
    ok = ok && write_outputs(&transcript, input, destination, &layout, error);
    if (ok && transcript.summary.fault)
        report_notice("%s: the transcript is incomplete: %s", input, transcript.summary.fault);
    transcript_free(&transcript);
    return ok;
}

static int run(const Arguments *arguments)
{
    const ConvertFlags *flags = arguments->values;
    InputKind kind = arguments->operand_count > 1 ? INPUT_MANY_FILES : INPUT_ONE_FILE;
    Error error;
    Destination destination;
    if (!check_operands(arguments, &error) ||
        !destination_choose(&flags->out, &format_txt, kind, &destination, &error) ||
        !check_destination(arguments, &destination, &error) ||
        !check_outputs(arguments, &destination, &error))
        return report_error(&error);
    bool reflow = flags->reflow || layout_of_cues_was_typed(arguments);
    int status = EXIT_SUCCESS;
    for (int i = 0; i < arguments->operand_count; i++) {
        if (!convert(arguments->operands[i], &destination, reflow, &error))
            status = report_error(&error);
    }
    return status;
}

const Command convert_command = {
    .name = "convert",
    .operands = "TRANSCRIPT...",
    .summary = "Write a saved transcript in another format or layout.",
    .details =
        "It reads JSON, SubRip, WebVTT and TextGrids, and needs no model. JSON holds the most, so\n"
        "keep that. Subtitles keep their cues and times unless a rule for those is given.\n\n"
        "Examples:\n"
        "  asr convert talk.json -o talk.docx --doubtful 0.5\n"
        "  asr convert talk.json -o talk.srt --line-length 37\n"
        "  asr convert -f vtt,md -o finished *.json",
    .options = {options, COUNT_OF(options), sizeof(ConvertFlags)},
    .run = run,
    .writes_alone = true,
};
