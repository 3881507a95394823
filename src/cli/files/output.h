/* The one way in which commands write results: to a stream, which gets them at once, or to a file,
 * which appears only when it is closed, and then as replace.h says. */
#ifndef ASR_CLI_FILES_OUTPUT_H
#define ASR_CLI_FILES_OUTPUT_H

#include "cli/files/replace.h"

typedef struct {
    char *path;
    bool is_stream, is_terminal, owns_descriptor;
    int descriptor;  /* of a stream */
    Buffer held;     /* what has not been written yet */
    NewFile file;    /* opened when there is enough to write */
    Replacement how; /* the caller may set it at any time */
    bool is_partial; /* once closed: it got the partial name */
    bool exhausted;  /* the last failure would befall any other write too: a full disk, say */
} Output;

/* Whether the path is "-", a device, a pipe or an open descriptor, which must not be replaced. */
bool output_names_stream(const char *path);

/* Call output_free even if it fails. */
bool output_open(Output *output, const char *path, Error *error);

/* These find out whether the file, or files in the folder, could be written. They create folders.
 */
bool output_probe_file(const char *path, Error *error);
bool output_probe_folder(const char *path, Error *error);

/* For a writer that seeks: the file of an output that is no stream, or NULL. */
FILE *output_file(Output *output, Error *error);

/* Empties `text`. A terminal gets whole lines only, which the progress bar will not overwrite. */
bool output_write(Output *output, Buffer *text, Error *error);

/* An incomplete file is kept under the partial name, unless it is empty. */
bool output_close(Output *output, bool complete, Error *error);

/* Opens, writes and closes. Empties `content`. */
bool output_save(const char *path, Buffer *content, Replacement how, Error *error);

/* Refuses a file whose extension promises another format. `known` is a list such as "txt|tsv", and
 * no extension is fine. */
bool output_check_extension(const char *path, const char *known, const char *remedy, Error *error);

/* Discards a file that was not closed. Does nothing to a zeroed Output. */
void output_free(Output *output);

#endif
