/* Finds the recordings in a tree of folders, and the text beside each. */
#ifndef ASR_PREPARE_PAIRS_H
#define ASR_PREPARE_PAIRS_H

#include "base/notes.h"
#include "data/folders/paths.h"

/* From the least to the most preferred, except that JSON gives way to a file that is newer. */
typedef enum { TEXT_NONE, TEXT_PLAIN, TEXT_SUBRIP, TEXT_WEBVTT, TEXT_TEXTGRID, TEXT_JSON } TextKind;

typedef struct {
    const char *audio, *text;
    const char *name; /* the recording's path within the folder */
    TextKind kind;
    char language[16]; /* from a name such as talk.cs.srt, or empty */
} Pair;

/* Start from {0}, and call pairs_free even after a failure. */
typedef struct {
    Pair *items;
    size_t count, capacity;
    size_t faults; /* that were noted and passed over */
    PathList files;
} Pairs;

/* Whether the extension is that of a recording or of text. */
bool path_names_pair_part(const char *path);

/* Warns of each file that is left over. `language` may be NULL. */
bool pairs_find(const char *folder, const char *language, Notes notes, Pairs *pairs, Error *error);
void pairs_free(Pairs *pairs);

#endif
