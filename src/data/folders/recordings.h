/* Finds the recordings in a tree of folders, by name or by content. */
#ifndef ASR_DATA_FOLDERS_RECORDINGS_H
#define ASR_DATA_FOLDERS_RECORDINGS_H

#include "base/notes.h"
#include "data/folders/paths.h"

/* As walk_files, but keeps only audio and video, and the names that `is_text` accepts, if it is
 * given. One note says what else was there, unless that is only what asr writes. */
bool recordings_find(const char *root, bool (*is_text)(const char *path), PathList *found,
                     Notes notes, size_t *faults, Error *error);

#endif
