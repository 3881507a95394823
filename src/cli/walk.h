/* Finds the recordings in a tree of folders. */
#ifndef ASR_CLI_WALK_H
#define ASR_CLI_WALK_H

#include "cli/paths.h"

/* Appends the audio and video at any depth under `root`, in byte order, passing over hidden names.
 * Symbolic links are followed, but each folder is searched once, under its own name if it has one
 * in the tree. A folder that cannot be read is reported and counted in `*faults`. */
bool walk_recordings(const char *root, PathList *found, size_t *faults, Error *error);

/* The same for any kind of file. */
bool walk_files(const char *root, bool (*is_wanted)(const char *path), PathList *found,
                size_t *faults, Error *error);

#endif
