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

typedef struct {
    const Arguments *arguments;
    Destination destination;
    bool reflow;
    Interner outputs; /* the paths that have been claimed in a folder */
} Conversion;

static Input named_after(const char *path)
{
    const char *name = strcmp(path, "-") == 0 ? "stdin" : path_name(path);
    return (Input){.name = name, .stem_length = path_stem_length(name)};
}

/* The caller frees it. */
static char *output_path(const Destination *destination, Input input, size_t format, Error *error)
{
    return destination->is_folder ? destination_path(destination, &input, format, error)
                                  : text_format(error, "%s", destination->path);
}

/* Adds its outputs to the targets. None may be another's. */
static bool claim_outputs(const Destination *destination, Input input, Interner *claimed,
                          Targets *targets, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < destination->format_count; i++) {
        char *path = output_path(destination, input, i, error);
        int32_t count = claimed->count;
        ok = path && targets_add(targets, path, error) &&
             interner_add(claimed, path, strlen(path), error) >= 0 &&
             (claimed->count > count || !destination->is_folder ||
              FAIL(error, ASR_ERROR_USAGE,
                   "%s and another input would both be written to %s; rename one, or give each its "
                   "own -o",
                   input.name, path));
        free(path);
    }
    return ok;
}

/* Frees the targets. */
static bool spare_inputs(const Arguments *arguments, Targets *targets, bool ok, Error *error)
{
    for (int i = 0; ok && i < arguments->operand_count; i++)
        ok = targets_spare(targets, arguments->operands[i], error);
    file_set_free(targets);
    return ok;
}

static bool check_outputs(Conversion *conversion, Error *error)
{
    const Arguments *arguments = conversion->arguments;
    Targets targets = {0};
    bool ok = true;
    for (int i = 0; ok && i < arguments->operand_count; i++) {
        ok = claim_outputs(&conversion->destination, named_after(arguments->operands[i]),
                           &conversion->outputs, &targets, error);
    }
    return spare_inputs(arguments, &targets, ok, error);
}

/* One of several in a file is named as transcribing would name it. */
static Input named_as_recorded(const Transcript *transcript)
{
    static const Utterance row = {0};
    return transcript->id
               ? (Input){.name = transcript->id, .row = &row, .stem_length = strlen(transcript->id)}
               : named_after(transcript->audio);
}

static bool check_several(Conversion *conversion, const TranscriptList *list, const char *path,
                          Error *error)
{
    const Destination *destination = &conversion->destination;
    if (!destination->is_folder) {
        return !destination->formats[0]->stands_alone ||
               FAIL(error, ASR_ERROR_USAGE,
                    "%s: holds several recordings, and %s holds one: add -o FOLDER/", path,
                    destination->formats[0]->name);
    }
    Targets targets = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < list->count; i++)
        ok = claim_outputs(destination, named_as_recorded(&list->items[i]), &conversion->outputs,
                           &targets, error);
    return spare_inputs(conversion->arguments, &targets, ok, error);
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

/* The transcripts share each output. */
static bool write_outputs(const Conversion *conversion, const Transcript *transcripts, size_t count,
                          Input name, Error *error)
{
    const Destination *destination = &conversion->destination;
    Layout layout = destination->layout;
    layout.keeps_cues = transcripts->is_subtitles && !conversion->reflow;
    bool ok = true;
    for (size_t i = 0; ok && i < destination->format_count; i++) {
        Buffer content = {0};
        char *path = output_path(destination, name, i, error);
        for (size_t k = 0; path && ok && k < count; k++)
            ok = transcript_write(&transcripts[k], destination->formats[i], &layout, &content,
                                  error);
        ok = ok && path &&
             output_save(path, &content, (Replacement){.force = destination->force}, error);
        buffer_free(&content);
        free(path);
    }
    return ok;
}

static bool convert(Conversion *conversion, const char *path, Error *error)
{
    TranscriptList list = {0};
    bool ok = transcript_list_read(path, &list, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        Transcript *item = &list.items[i];
        ok = check_content(item, path, &conversion->destination, error) &&
             (item->audio || transcript_set_source(item, path, item->id, error));
        if (ok && item->summary.fault)
            report_notice("%s: a transcript is incomplete: %s", path, item->summary.fault);
    }
    ok = ok && (list.count == 1 || check_several(conversion, &list, path, error));
    if (list.count > 1 && conversion->destination.is_folder) {
        for (size_t i = 0; ok && i < list.count; i++)
            ok = write_outputs(conversion, &list.items[i], 1, named_as_recorded(&list.items[i]),
                               error);
    } else {
        ok = ok && write_outputs(conversion, list.items, list.count, named_after(path), error);
    }
    transcript_list_free(&list);
    return ok;
}

static int run(const Arguments *arguments)
{
    const ConvertFlags *flags = arguments->values;
    InputKind kind = arguments->operand_count > 1 ? INPUT_MANY_FILES : INPUT_ONE_FILE;
    Error error;
    Conversion conversion = {arguments,
                             .reflow = flags->reflow || layout_of_cues_was_typed(arguments)};
    bool planned =
        check_operands(arguments, &error) &&
        destination_choose(&flags->out, &format_txt, kind, &conversion.destination, &error) &&
        check_destination(arguments, &conversion.destination, &error) &&
        check_outputs(&conversion, &error);
    int status = planned ? EXIT_SUCCESS : report_error(&error);
    for (int i = 0; planned && i < arguments->operand_count; i++) {
        if (!convert(&conversion, arguments->operands[i], &error)) status = report_error(&error);
    }
    interner_free(&conversion.outputs);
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
