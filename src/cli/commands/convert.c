/* asr convert */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/files/output.h"
#include "cli/files/targets.h"
#include "cli/run/destination.h"
#include "text/interner.h"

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

static bool has_cues(const Destination *destination)
{
    for (size_t i = 0; i < destination->format_count; i++) {
        if (destination->formats[i]->has_cues) return true;
    }
    return false;
}

static bool check_destination(const Arguments *arguments, const Destination *destination,
                              Error *error)
{
    if (((const ConvertFlags *)arguments->values)->reflow && !has_cues(destination))
        return FAIL(error, ASR_ERROR_USAGE,
                    "--reflow is for srt, vtt or ass; choose that with -f, or leave it out");
    const asr_format *format = destination->formats[0];
    return destination->is_folder || arguments->operand_count == 1 || !format->stands_alone ||
           FAIL(error, ASR_ERROR_USAGE,
                "%s holds one recording, so several need a folder: add -o FOLDER", format->name);
}

typedef struct {
    const Arguments *arguments;
    Destination destination;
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
static Input named_as_recorded(const asr_transcript *transcript)
{
    static const Utterance row = {0};
    const char *id = asr_transcript_id(transcript);
    return id ? (Input){.name = id, .row = &row, .stem_length = strlen(id)}
              : named_after(asr_transcript_audio(transcript));
}

typedef struct {
    asr_transcript **items;
    size_t count;
} SavedTranscripts;

static bool check_several(Conversion *conversion, const SavedTranscripts *list, const char *path,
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
        ok = claim_outputs(destination, named_as_recorded(list->items[i]), &conversion->outputs,
                           &targets, error);
    return spare_inputs(conversion->arguments, &targets, ok, error);
}

static bool check_content(const asr_transcript *transcript, const char *path,
                          const Destination *destination, Error *error)
{
    for (size_t i = 0; i < destination->format_count; i++) {
        if (asr_transcript_check(transcript, destination->formats[i], destination->layout, error) ==
            ASR_OK)
            continue;
        error_prefix(error, "%s", path);
        return false;
    }
    return true;
}

/* The transcripts share each output. */
static bool write_outputs(const Destination *destination, SavedTranscripts list, Input name,
                          Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < destination->format_count; i++) {
        Buffer content = {0};
        char *path = output_path(destination, name, i, error);
        for (size_t k = 0; path && ok && k < list.count; k++) {
            char *bytes = NULL;
            size_t size = 0;
            ok = asr_transcript_write(list.items[k], destination->formats[i], destination->layout,
                                      &bytes, &size, error) == ASR_OK;
            if (ok) buffer_append(&content, bytes, size);
            free(bytes);
        }
        ok = ok && path && buffer_check(&content, error) &&
             output_save(path, &content, (Replacement){.force = destination->force}, error);
        buffer_free(&content);
        free(path);
    }
    return ok;
}

static bool convert(Conversion *conversion, const char *path, Error *error)
{
    const Destination *destination = &conversion->destination;
    SavedTranscripts list = {0};
    bool ok = asr_transcripts_read(path, &list.items, &list.count, error) == ASR_OK;
    for (size_t i = 0; ok && i < list.count; i++) {
        asr_transcript *item = list.items[i];
        ok = check_content(item, path, destination, error) &&
             (asr_transcript_audio(item) ||
              asr_transcript_set_source(item, path, asr_transcript_id(item), error) == ASR_OK);
        const char *fault = asr_transcript_summary(item)->fault;
        if (ok && fault) report_notice("%s: a transcript is incomplete: %s", path, fault);
        size_t styled = asr_transcript_styled_cues(item);
        if (ok && styled && has_cues(destination))
            report_notice("warning: %s: italics, colours or positions are dropped from %zu cue%s",
                          path, styled, styled == 1 ? "" : "s");
    }
    ok = ok && (list.count == 1 || check_several(conversion, &list, path, error));
    if (list.count > 1 && destination->is_folder) {
        for (size_t i = 0; ok && i < list.count; i++)
            ok = write_outputs(destination, (SavedTranscripts){&list.items[i], 1},
                               named_as_recorded(list.items[i]), error);
    } else {
        ok = ok && write_outputs(destination, list, named_after(path), error);
    }
    for (size_t i = 0; i < list.count; i++) asr_transcript_free(list.items[i]);
    free(list.items);
    return ok;
}

static int run(const Arguments *arguments)
{
    const ConvertFlags *flags = arguments->values;
    InputKind kind = arguments->operand_count > 1 ? INPUT_MANY_FILES : INPUT_ONE_FILE;
    Error error;
    Conversion conversion = {.arguments = arguments};
    if (flags->reflow) asr_layout_reflow(arguments->layout);
    bool planned =
        check_operands(arguments, &error) &&
        destination_choose(arguments, format_named("txt"), kind, &conversion.destination, &error) &&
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
    .borrows = BORROWS_LAYOUT,
    .run = run,
    .writes_alone = true,
};
