/* References and hypotheses, as the scorer takes them. */
#ifndef ASR_SCORE_INPUT_TRANSCRIPTS_H
#define ASR_SCORE_INPUT_TRANSCRIPTS_H

#include "data/manifest/manifest.h"

typedef enum {
    FORM_AUTO,
    FORM_TABLE, /* any kind of manifest, or a folder of .txt files */
    FORM_TRN,   /* "words (id)"; the speaker is the id up to its first - or _ */
    FORM_KALDI, /* "id words" */
    FORM_LINES, /* the id is the line's number, and a blank line is an empty transcript */
} TranscriptForm;

/* paths[0] is the reference. The files are read together because it takes all of them to tell ids
 * from first words; where that is in doubt, the error names the option --form.
 *
 * Each array has `count` items. `forms` may be NULL for all FORM_AUTO, and `found` may be NULL.
 * Every row has an id, and a text unless it is a reference with a column for a translation. Rows
 * are not paired, and an empty file has none. Free each of `out` with manifest_free; failure leaves
 * them zeroed. Each file is read once, so pipes work. */
bool transcripts_read(const char *const *paths, size_t count, const TranscriptForm *forms,
                      Manifest *out, TranscriptForm *found, Error *error);

#endif
