/* The manifest, and the list of doubtful rows beside it. */
#ifndef ASR_PREPARE_TABLES_H
#define ASR_PREPARE_TABLES_H

#include "prepare/recording.h"

typedef struct {
    size_t rows, doubtful_rows, recordings, translated_rows;
    double seconds;
    bool has_speaker, has_channel, has_language, has_translation, has_track; /* in any row */
} Totals;

/* The way from the manifest's folder to that of the recordings, which both exist. It is empty or
 * ends with a slash, and the caller frees it. */
char *tables_route(const char *manifest, const char *folder, Error *error);

Totals tables_total(const Recording *recordings, size_t count);

/* Appends the manifest, or the list of `doubtful` rows. */
bool tables_format(const Recording *recordings, size_t count, const char *route, bool doubtful,
                   Buffer *text, Error *error);

#endif
