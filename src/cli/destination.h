/* What --output and --format mean, and the name of each input's output. */
#ifndef ASR_CLI_DESTINATION_H
#define ASR_CLI_DESTINATION_H

#include "cli/formats/transcript.h"
#include "cli/inputs.h"

typedef enum { SOURCE_ONE_FILE, SOURCE_MANY_FILES, SOURCE_MANIFEST } Source;

typedef struct {
    const char *path; /* "-" for standard output */
    bool is_folder;   /* otherwise there is one format, and every input shares the output */
    const Format *formats[FORMAT_COUNT];
    size_t format_count;
} Destination;

/* `output` and `formats` are the options' values or NULL, and `output` is borrowed. Fails with
 * ASR_ERROR_USAGE. */
bool destination_choose(const char *output, const char *formats, Source source,
                        Destination *destination, Error *error);

bool destination_needs_word_times(const Destination *destination);

/* The output of an input in a folder, which the caller frees. */
char *destination_path(const Destination *destination, const Input *input, size_t format,
                       Error *error);

#endif
