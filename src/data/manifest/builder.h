/* Checks the rows that every kind of reader finds, and makes a manifest of them. Strings stay where
 * they lie in the file's text, so a manifest takes little more memory than its file. */
#ifndef ASR_DATA_MANIFEST_BUILDER_H
#define ASR_DATA_MANIFEST_BUILDER_H

#include "data/manifest/columns.h"
#include "data/manifest/ids.h"
#include "data/manifest/manifest.h"
#include "data/manifest/row_times.h"

/* Start from {.needs = ...}, and end with builder_finish. */
typedef struct {
    int needs;
    BadRows bad_rows;        /* with no `report`, the first ends the reading */
    bool reference;          /* a translation may stand in for the text */
    bool hypothesis;         /* the text is COLUMN_PREDICTION, where there is one */
    bool decimal_commas;     /* 1,234 is a little over one */
    const char *folder;      /* put before relative audio paths; ends with a slash, or is empty */
    const char *bare_folder; /* if set, put before names with no slash instead */
    Manifest manifest;
    size_t capacity;
    IdIndex ids;          /* to row numbers */
    TextSpan time_column; /* the latest row's, which the next will probably share */
    bool has_channel_zero, has_channel_letter;
    TextSpan spare; /* what is left of the newest block */
} Builder;

/* `data` is NULL in a cell that the file does not have. The cells must last as long as the
 * manifest, and the byte after each is overwritten. */
typedef struct {
    TextSpan cells[COLUMN_COUNT];
    const TimeCell *times; /* these need last only for the call */
    size_t time_count;
    bool has_unknown_columns;
} Row;

/* Loads a file that the manifest then owns, and takes audio paths to be relative to it. */
bool builder_load(Builder *builder, const char *path, Lines *lines, Error *error);

/* A string that the manifest owns. `data` is NULL on failure. */
TextSpan builder_join(Builder *builder, const char *first, const char *second, Error *error);

/* `file` is the path in a Lines from builder_load. */
bool builder_add(Builder *builder, const Row *row, const char *file, size_t line, Error *error);

/* Given a row's error, returns whether to carry on without the row. */
bool builder_pass_over(const Builder *builder, const Error *error);

/* Hands the manifest over if `ok`, and otherwise frees it. Returns `ok`. */
bool builder_finish(Builder *builder, bool ok, Manifest *manifest);

#endif
