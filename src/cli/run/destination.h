/* What --output and --format mean, and the name of each input's output. */
#ifndef ASR_CLI_RUN_DESTINATION_H
#define ASR_CLI_RUN_DESTINATION_H

#include "cli/command.h"
#include "cli/run/inputs.h"
#include "transcript/formats/names.h"

typedef enum { INPUT_ONE_FILE, INPUT_MANY_FILES, INPUT_MANIFEST } InputKind;

typedef struct {
    const char *path; /* "-" for standard output */
    bool is_folder;   /* otherwise there is one format, and every input shares the output */
    const asr_format *formats[FORMAT_COUNT];
    size_t format_count;
    const asr_layout *layout;
    bool force;
    bool likes_words; /* although no format needs them */
} Destination;

/* The options that commands with transcripts share. They begin the struct of values of
 * a command that borrows the layout's too. */
typedef struct {
    char *output, *format;
    bool force;
} OutputFlags;

/* `fallback` is the name of the format for which neither --format nor --output asks. */
/* clang-format off */
#define OUTPUT_FLAG(kind, name) .type = (kind), .offset = offsetof(OutputFlags, name)
#define OUTPUT_OPTIONS(fallback)                                                                   \
    {{"output", 'o', "PATH", NULL, "a file, or a folder for several inputs or formats"},           \
     OUTPUT_FLAG(OPTION_TEXT, output)},                                                            \
    {{"format", 'f', "LIST", NULL,                                                                 \
      FORMAT_NAMES_WITH(" (default by -o, else " fallback ")")},                                   \
     OUTPUT_FLAG(OPTION_TEXT, format)},                                                            \
    {{"force", 0, NULL, NULL, "redo outputs that are done, and keep no backups"},                  \
     OUTPUT_FLAG(OPTION_SWITCH, force)}
/* clang-format on */

/* Borrows from the arguments. Fails with ASR_ERROR_USAGE. */
bool destination_choose(const Arguments *arguments, const asr_format *fallback, InputKind kind,
                        Destination *destination, Error *error);

/* NULL if there is none of that name. */
const asr_format *format_named(const char *name);

bool destination_needs_word_times(const Destination *destination);

/* Sets the library's option "speakers", if a format needs it and it was not typed. */
bool destination_ask_for_speakers(const Destination *destination, const Arguments *arguments,
                                  Error *error);

/* The output of an input in a folder, which the caller frees. */
char *destination_path(const Destination *destination, const Input *input, size_t format,
                       Error *error);

#endif
