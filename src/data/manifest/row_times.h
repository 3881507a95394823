/* Which part of its recording a manifest's row means. Other audio would be transcribed or learned
 * and nobody would notice, so doubt is an error. */
#ifndef ASR_DATA_MANIFEST_ROW_TIMES_H
#define ASR_DATA_MANIFEST_ROW_TIMES_H

#include "data/manifest/time_names.h"

enum { ROW_MAX_TIMES = 64 };

typedef struct {
    TimeName name;
    TextSpan title, text; /* as written; the text may be empty */
} TimeCell;

typedef struct {
    const TimeCell *cells;
    size_t count;
    TextSpan sample_rate;
    bool decimal_commas;
} RowTimes;

typedef struct {
    double start, end; /* 0 and NAN where absent */
    double whole;      /* the length of the recording, if a duration has no start; else 0 */
    TextSpan title;    /* of the column that gave `whole` or the end, else the start */
} RowSpan;

bool row_times_read(const RowTimes *times, RowSpan *part, Error *error);

#endif
