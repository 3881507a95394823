/* Whether a file of transcripts is a table, judged by its first lines. */
#ifndef ASR_SCORE_INPUT_LAYOUT_H
#define ASR_SCORE_INPUT_LAYOUT_H

#include "base/text/lines.h"

/* Fails for what is neither a table nor a transcript a line, and would be scored as words. */
bool table_recognise(Lines lines, bool *is_table, Error *error);

#endif
