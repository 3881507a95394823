/* The names within a table's cells, as `transcribe --manifest` writes them: "Ann: Yes? Bob: No." */
#ifndef ASR_SCORE_INPUT_ROW_LABELS_H
#define ASR_SCORE_INPUT_ROW_LABELS_H

#include "data/manifest/manifest.h"
#include "text/interner.h"
#include "transcript/documents/labels.h"

/* Fills an empty interner with the names. It stays empty unless every text begins with one, and,
 * without `expects_names`, one comes twice or is as we number them. */
bool row_labels_find(const Manifest *table, bool expects_names, Interner *names, Error *error);

/* Takes a name and what follows it, up to the next name, off the text. False at its end. */
bool row_labels_next(const Interner *names, TextSpan *text, SpeakerLabel *turn);

/* Overwrites the texts with their words alone. */
bool row_labels_remove(Manifest *table, Error *error);

#endif
