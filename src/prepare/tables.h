/* The manifest, and the list of doubtful rows beside it. */
#ifndef ASR_PREPARE_TABLES_H
#define ASR_PREPARE_TABLES_H

#include "cli/files/replace.h"
#include "prepare/recording.h"

/* Start from {0}, and call tables_free even after a failure. */
typedef struct {
    const char *manifest;
    char *doubtful;
    char *route; /* from the manifest's folder to the recordings'; empty, or ends with a slash */
    Replacement how; /* the caller sets it */
    bool is_partial; /* once written: a better manifest was left in its place */
} Tables;

typedef struct {
    size_t rows, doubtful_rows, recordings, translated_rows;
    double seconds;
    bool has_speaker, has_language, has_translation, has_track; /* in any row */
} Totals;

/* Creates the manifest's folder, and finds out whether it can be written. */
bool tables_open(Tables *tables, const char *manifest, const char *folder, Error *error);

/* Refuses tables that would replace a recording or its text. */
bool tables_spare(const Tables *tables, const Pairs *pairs, Error *error);

Totals tables_total(const Recording *recordings, size_t count);

/* Writes no manifest without rows, and removes an older list if no row is doubtful. */
bool tables_write(Tables *tables, const Recording *recordings, size_t count, Error *error);
void tables_free(Tables *tables);

#endif
