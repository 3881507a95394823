/* A hash table from ids to numbers, and what an id looks like. */
#ifndef ASR_DATA_MANIFEST_IDS_H
#define ASR_DATA_MANIFEST_IDS_H

#include "base/text/lines.h"

typedef struct IdEntry IdEntry;

/* Start from {0}. It keeps pointers to the ids, not copies. */
typedef struct {
    IdEntry *entries;
    size_t count, capacity;
} IdIndex;

#define ID_ABSENT SIZE_MAX

/* Adds the id unless it is there. `earlier` gets the number it already had, or ID_ABSENT. */
bool id_index_add(IdIndex *index, TextSpan id, size_t number, size_t *earlier, Error *error);
size_t id_index_find(const IdIndex *index, TextSpan id);
void id_index_free(IdIndex *index);

/* From least to most like an id. */
typedef enum {
    LOOKS_WORD,     /* hello */
    LOOKS_COMPOUND, /* well-known, talk-a */
    LOOKS_NUMBER,   /* 7, 1984, 21st, 10:05 */
    LOOKS_CODE,     /* talk3, but also MP3 and COVID-19 */
    LOOKS_ID,       /* u1, utt7, 0042, spk_a, 19-198-3, a.wav: nobody says these */
} Looks;

Looks id_looks(TextSpan word);

/* Whether it ends as the commonest audio files do. */
bool id_names_recording(TextSpan word);

#endif
