/* A hidden file beside an output, which gets each result as soon as there is one, so that a run
 * that is interrupted or killed can go on. Each line is a key in hexadecimal, a space and a
 * recording's checkpoint. A journal only saves time, so nothing here fails. */
#ifndef ASR_CLI_FILES_JOURNAL_H
#define ASR_CLI_FILES_JOURNAL_H

#include "base/file.h"
#include "data/folders/paths.h"

/* Start from {0}, which stays empty. */
typedef struct {
    char *path;
    MappedFile earlier;
    Buffer index; /* of its lines, by key */
} Journal;

/* Reads what earlier runs left for the output whose path begins with `length` bytes of `output`. */
void journal_open(Journal *journal, const char *output, size_t length);

/* The earlier runs' entries under a key, in order. The caller frees the list. */
PathList journal_read(const Journal *journal, uint64_t key);

/* Several processes may append at once. */
void journal_append(const Journal *journal, uint64_t key, const char *entry);

/* Deletes the file, once its work is in the output. */
void journal_remove(const Journal *journal);

void journal_free(Journal *journal);

#endif
