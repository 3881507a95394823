/* What a path's spelling says, and lists of paths. */
#ifndef ASR_DATA_FOLDERS_PATHS_H
#define ASR_DATA_FOLDERS_PATHS_H

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/path.h"

/* Whether the extension, in any case, is one of audio or video. */
bool path_names_recording(const char *path);

/* Without the extension, if it looks like one: that of rec.001 or 2024.01.05 does not. */
size_t path_recording_stem_length(const char *path);

/* What stands between a folder's path and a name in it: "/", or "" if the path ends with one. */
const char *path_separator(const char *folder);

/* Owns its strings. Start from {0}. */
typedef struct {
    char **items;
    size_t count, capacity;
} PathList;

/* Takes `path` over, even on failure. A NULL path is taken for a failure already in `error`. */
bool path_list_add(PathList *list, char *path, Error *error);
void path_list_free(PathList *list);

/* Files and folders by identity, whatever they are called. Start from {0}. */
typedef struct {
    void *tree;
} FileSet;

bool file_set_add(FileSet *set, const struct stat *file, Error *error);
bool file_set_has(const FileSet *set, const struct stat *file);
void file_set_free(FileSet *set);

#endif
