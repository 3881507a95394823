#include "cli/run/destination.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files/output.h"

static bool add_format(Destination *destination, const char *name, Error *error)
{
    const asr_format *format = NULL;
    if (asr_format_find(name, &format, error) != ASR_OK) return false;
    for (size_t i = 0; i < destination->format_count; i++) {
        if (destination->formats[i] == format) return true;
    }
    destination->formats[destination->format_count++] = format;
    return true;
}

static bool parse_formats(Destination *destination, const char *list, Error *error)
{
    char *names = text_format(error, "%s", list), *rest = NULL;
    if (!names) return false;
    bool ok = true;
    for (char *name = strtok_r(names, ", ", &rest); ok && name;
         name = strtok_r(NULL, ", ", &rest)) {
        ok = add_format(destination, name, error);
    }
    free(names);
    ok = ok && (destination->format_count || add_format(destination, list, error));
    if (!ok) error_prefix(error, "--format");
    return ok;
}

const asr_format *format_named(const char *name)
{
    const asr_format *format = NULL;
    asr_format_find(name, &format, NULL);
    return format;
}

/* NULL if the extension is no format's. */
static const asr_format *format_of_path(const char *path)
{
    return format_named(path_extension(path));
}

/* For a file whose extension, if it has one, is no format's. */
static bool check_no_extension(const char *path, Error *error)
{
    Buffer remedy = {0};
    buffer_append_text(&remedy, "end it with ");
    for (size_t i = 0; asr_format_at(i); i++) {
        buffer_append_text(&remedy, !i ? "" : asr_format_at(i + 1) ? ", " : " or ");
        buffer_printf(&remedy, ".%s", asr_format_at(i)->extension);
    }
    buffer_append_text(&remedy, ", or choose a format with -f");
    bool ok = buffer_check(&remedy, error) && output_check_extension(path, "", remedy.data, error);
    buffer_free(&remedy);
    return ok;
}

static bool choose_file_or_folder(Destination *destination, InputKind kind, Error *error)
{
    const char *path = destination->path;
    if (!*path) return FAIL(error, ASR_ERROR_USAGE, "--output: the name is empty");
    if (output_names_stream(path)) {
        return destination->format_count <= 1 ||
               FAIL(error, ASR_ERROR_USAGE, "several formats need a folder: add -o FOLDER");
    }
    bool named_as_folder = path_is_folder(path) || !*path_name(path);
    destination->is_folder =
        named_as_folder || kind == INPUT_MANY_FILES || destination->format_count > 1;
    if (named_as_folder) return true;
    /* As in "-o *.wav", where the shell makes the first recording the output. */
    if (path_names_recording(path)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "--output: %s is the name of a recording; name a transcript or a folder", path);
    }
    if (destination->is_folder && (path_exists(path) || format_of_path(path))) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "--output: %s names a file, but several %s need a folder%s", path,
                    destination->format_count > 1 ? "formats" : "inputs",
                    destination->format_count > 1 ? "" : "; to join them, use > in place of -o");
    }
    return true;
}

static bool check_binary(const Destination *destination, InputKind kind, Error *error)
{
    const asr_format *format = destination->formats[0];
    if (destination->is_folder || !format->is_binary) return true;
    if (kind != INPUT_ONE_FILE)
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s holds one recording, so several need a folder: add -o FOLDER/",
                    format->name);
    return strcmp(destination->path, "-") != 0 || !isatty(STDOUT_FILENO) ||
           FAIL(error, ASR_ERROR_USAGE, "%s cannot be shown on a terminal; add -o NAME.%s",
                format->name, format->extension);
}

bool destination_choose(const Arguments *arguments, const asr_format *fallback, InputKind kind,
                        Destination *destination, Error *error)
{
    const OutputFlags *flags = arguments->values;
    const char *formats = flags->format;
    *destination = (Destination){.path = flags->output ? flags->output : "-",
                                 .layout = arguments->layout,
                                 .force = flags->force};
    if (formats && !parse_formats(destination, formats, error)) return false;
    if (!choose_file_or_folder(destination, kind, error)) return false;

    const asr_format **first = &destination->formats[0];
    if (!formats) {
        *first = destination->is_folder ? NULL : format_of_path(destination->path);
        if (!*first && !destination->is_folder && !check_no_extension(destination->path, error))
            return false;
        if (!*first) *first = fallback;
        destination->format_count = 1;
    }
    if (!check_binary(destination, kind, error) ||
        asr_layout_check(destination->layout, destination->formats, destination->format_count,
                         error) != ASR_OK)
        return false;
    if (kind != INPUT_MANIFEST || destination->is_folder) return true;
    if (*first == format_named("txt") || *first == format_named("tsv")) *first = asr_format_rows();
    return !(*first)->stands_alone || FAIL(error, ASR_ERROR_USAGE,
                                           "--manifest: %s holds one recording, so the rows need a "
                                           "folder: use -f %s -o FOLDER/",
                                           (*first)->name, (*first)->name);
}

bool destination_needs_word_times(const Destination *destination)
{
    for (size_t i = 0; i < destination->format_count; i++) {
        if (asr_format_needs_word_times(destination->formats[i], destination->layout)) return true;
    }
    return destination->likes_words;
}

bool destination_ask_for_speakers(const Destination *destination, const Arguments *arguments,
                                  Error *error)
{
    bool needed = false;
    for (size_t i = 0; i < destination->format_count; i++)
        needed |= destination->formats[i]->needs_speakers;
    return !needed || arguments_typed(arguments, "speakers") ||
           asr_options_set(arguments->library, "speakers", "auto", error) == ASR_OK;
}

char *destination_path(const Destination *destination, const Input *input, size_t format,
                       Error *error)
{
    const char *folder = destination->path, *separator = path_separator(folder);
    size_t length = input->stem_length;
    char *path = text_format(error, "%s%s%.*s.%s", folder, separator, (int)length, input->name,
                             destination->formats[format]->extension);
    if (!path || !input->row) return path;
    /* An id is not a path, and must not lead out of the folder. */
    for (char *at = path + strlen(folder) + strlen(separator); *at; at++) {
        if (*at == '/') *at = '_';
    }
    return path;
}
