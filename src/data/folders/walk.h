/* Finds the files in a tree of folders. */
#ifndef ASR_DATA_FOLDERS_WALK_H
#define ASR_DATA_FOLDERS_WALK_H

#include "base/notes.h"
#include "data/folders/paths.h"

/* Appends the files at any depth under `root`, in byte order, passing over hidden names. Symbolic
 * links are followed, but each folder is searched once, under its own name if it has one in the
 * tree. A folder that cannot be read is noted and counted in `*faults`. */
bool walk_files(const char *root, PathList *found, Notes notes, size_t *faults, Error *error);

#endif
