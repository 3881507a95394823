/* Tells files with an utterance on each line from running text, whose lines break anywhere. */
#ifndef ASR_SCORE_INPUT_PROSE_H
#define ASR_SCORE_INPUT_PROSE_H

#include "data/manifest/manifest.h"

/* Whether there are rows, and their only ids are their places. */
bool rows_are_numbered(const Manifest *manifest);

/* Fails where the words do not keep to their lines, and yet the lines look like utterances. */
bool lines_are_prose(const Manifest *reference, const Manifest *hypothesis, bool allows_missing,
                     bool *is_prose, Error *error);

#endif
