/* The files that `asr prepare` writes: the manifest, and the list of doubtful rows beside it. */
#ifndef ASR_CLI_FILES_TABLE_FILES_H
#define ASR_CLI_FILES_TABLE_FILES_H

#include "cli/files/replace.h"
#include "prepare/tables.h"

/* Start from {0}, and call table_files_free even after a failure. */
typedef struct {
    const char *manifest;
    char *doubtful;
    char *route;     /* see tables_route */
    Replacement how; /* the caller sets it */
    bool is_partial; /* once written: a better manifest was left in its place */
} TableFiles;

/* Creates the manifest's folder, and finds out whether it can be written. */
bool table_files_open(TableFiles *files, const char *manifest, const char *folder, Error *error);

/* Refuses files that would replace a recording or its text. */
bool table_files_spare(const TableFiles *files, const Pairs *pairs, Error *error);

/* Writes no manifest without rows, and removes an older list if no row is doubtful. */
bool table_files_write(TableFiles *files, const Recording *recordings, size_t count, Error *error);
void table_files_free(TableFiles *files);

#endif
