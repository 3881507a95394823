/* The names that other tools give to a manifest's columns. time_names.h has those of times. */
#ifndef ASR_DATA_MANIFEST_COLUMNS_H
#define ASR_DATA_MANIFEST_COLUMNS_H

#include "base/text/lines.h"

typedef enum {
    COLUMN_ID,
    COLUMN_AUDIO,
    COLUMN_TEXT,
    COLUMN_PREDICTION, /* a recogniser's output, beside the reference in COLUMN_TEXT */
    COLUMN_SPEAKER,
    COLUMN_LANGUAGE,
    COLUMN_TRANSLATION,
    COLUMN_CHANNEL,
    COLUMN_TRACK,
    COLUMN_SAMPLE_RATE,
    COLUMN_SOURCE,
    COLUMN_COUNT,
} ManifestColumn;

typedef struct {
    const char *name; /* in small letters, without spaces or punctuation */
    ManifestColumn column;
} ColumnName;

/* NULL for a name that we do not read. Of two names for one column, prefer the lower address. Only
 * a manifest for a text model has a source; in others that column says where a row came from. */
const ColumnName *column_named(TextSpan name, bool has_source);

/* Our own name for it. */
const char *column_title(ManifestColumn column);

#endif
