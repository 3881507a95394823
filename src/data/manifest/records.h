/* Splits a table's lines into cells. */
#ifndef ASR_DATA_MANIFEST_RECORDS_H
#define ASR_DATA_MANIFEST_RECORDS_H

#include "base/text/lines.h"

enum { RECORD_MAX_CELLS = 1000 };

/* Cells are trimmed and lie in the file's text, each with a byte to spare after it. */
typedef struct {
    TextSpan cells[RECORD_MAX_CELLS];
    size_t count; /* which may be more than `cells` holds */
    size_t used;  /* up to the last that is not empty */
    size_t line;  /* where it begins */
} Record;

typedef bool RecordHandler(void *user, const Record *record, Error *error);

/* Hands over each record that is not blank. `quoted` means CSV's rules. The text is overwritten. */
bool records_read(Lines lines, char separator, bool quoted, RecordHandler *handle, void *user,
                  Error *error);

#endif
