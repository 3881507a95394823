/* References and hypotheses, as the scorer takes them. */
#ifndef ASR_SCORE_INPUT_TRANSCRIPTS_H
#define ASR_SCORE_INPUT_TRANSCRIPTS_H

#include "base/notes.h"
#include "data/manifest/manifest.h"
#include "transcript/documents/document.h"

typedef enum {
    FORM_AUTO,
    FORM_TABLE, /* any kind of manifest */
    FORM_TRN,   /* "words (id)"; the speaker is the id up to its first - or _ */
    FORM_KALDI, /* "id words" */
    FORM_LINES, /* the id is the line's number, and a blank line is an empty transcript */
    FORM_PROSE, /* whole recordings: running text, a format with times, or a folder of them */
} TranscriptForm;

/* paths[0] is the reference. The files are read together because it takes all of them to tell ids
 * from first words, or lines from running text; where that is in doubt, the error names the option
 * --form. Each file is read once, so pipes work. */
typedef struct {
    const char *const *paths;
    size_t count;                /* of paths, and of the items in every other array */
    const TranscriptForm *forms; /* of those that are plain text; NULL for all FORM_AUTO */
    bool allows_missing;
    Notes notes;
} ScoredPaths;

/* Every row has an id, and a text unless it is a reference with a column for a translation. A whole
 * recording is one row, and has the id of its reference. Rows are not otherwise paired, and an
 * empty file has none. `found` may be NULL. Free each of `out` with manifest_free; failure leaves
 * them zeroed. */
bool transcripts_read(ScoredPaths files, Manifest *out, TranscriptForm *found, Error *error);

/* The same by recording, with who said what. A hypothesis has the id of its reference, if it has
 * one. Free each of `out`, which start zeroed, even after a failure. */
bool transcripts_read_recordings(ScoredPaths files, Documents *out, Error *error);

#endif
