/* Brings tables and documents to the same recordings, under the same ids. */
#ifndef ASR_SCORE_INPUT_RECORDINGS_H
#define ASR_SCORE_INPUT_RECORDINGS_H

#include "base/notes.h"
#include "data/manifest/manifest.h"
#include "transcript/documents/document.h"

/* One operand, which has either rows or documents. The first is the reference. */
typedef struct {
    const char *path;
    bool wants_speakers, is_folder;
    bool names_recordings; /* on each of its lines */
    Manifest rows;
    Documents documents;
} ScoredSource;

/* Gives them all documents. A table's rows with the same audio are one recording's turns, unless
 * the hypotheses go by the rows' ids. If the hypotheses are of one recording, so is the reference.
 */
bool recordings_gather(ScoredSource *sources, size_t count, Notes notes, Error *error);

/* Gives them all rows without speakers' names, which are whole recordings if any source needs that.
 */
bool recordings_as_rows(ScoredSource *sources, size_t count, Notes notes, bool *is_whole,
                        Error *error);

#endif
