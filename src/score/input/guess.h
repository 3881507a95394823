/* Tells the forms of transcript apart. A wrong guess would change a score and nobody would notice,
 * so doubt is an error. */
#ifndef ASR_SCORE_INPUT_GUESS_H
#define ASR_SCORE_INPUT_GUESS_H

#include "data/manifest/ids.h"
#include "score/input/transcripts.h"

/* Takes "(id)" off the end of a trimmed line. `data` is NULL if it has none. */
TextSpan trn_take_id(TextSpan *line);

/* The next line of a trn file that is neither blank nor a comment. */
bool trn_next_line(Lines *lines, TextSpan *line);

/* From one file alone: FORM_TABLE, FORM_TRN, or FORM_AUTO if it takes the others to tell. */
bool guess_alone(Lines lines, TranscriptForm *form, Error *error);

/* For a file that goes with one whose ids are known. FORM_PROSE if it has none. */
bool guess_from_ids(Lines lines, const IdIndex *ids, TranscriptForm *form, Error *error);

/* FORM_KALDI or FORM_LINES, for files that guess_alone left open and that are not empty. */
bool guess_together(const Lines *files, size_t count, TranscriptForm *form, Error *error);

#endif
