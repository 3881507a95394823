/* Reading whole files, and writing them so that a target is never seen half-written. */
#ifndef ASR_BASE_FILE_H
#define ASR_BASE_FILE_H

#include "base/buffer.h"

/* Both follow symbolic links. */
bool path_exists(const char *path);
bool path_is_folder(const char *path);

/* Whether FOLDER/NAME exists. */
bool folder_holds(const char *folder, const char *name);

/* Creates the folder and any missing parents. */
bool folder_create(const char *path, Error *error);

/* Creates the folder that `path` lies in. */
bool folder_create_parent(const char *path, Error *error);

/* $XDG_CACHE_HOME, else ~/.cache. The caller frees it. */
char *folder_of_caches(Error *error);

/* Appends a file or a pipe to `out`, refusing more than `limit` bytes. */
bool file_read(const char *path, size_t limit, Buffer *out, Error *error);

/* A read-only view of a regular file. */
typedef struct {
    const uint8_t *data; /* page-aligned; NULL for an empty file */
    size_t size;
    uint64_t identity; /* changes when the file is rewritten or replaced */
    size_t unmapped;   /* the bytes that follow the view */
} MappedFile;

bool file_map(const char *path, MappedFile *file, Error *error);
bool file_map_start(const char *path, size_t most, MappedFile *file, Error *error);

/* The identity that mapping the file would give. False if there is no such file. */
bool file_identity(const char *path, uint64_t *identity);

/* Lets the pages that have been read leave this process's memory. The view stays valid. */
void file_release_pages(const MappedFile *file);
void file_unmap(MappedFile *file);

/* The names that a killed process can leave behind, for fnmatch. */
#define NEW_FILE_PATTERN ".asr-*.tmp"

/* Written under a hidden name beside its target, synced, then renamed. It has the owner, mode and
 * access list of a file that it replaces. */
typedef struct {
    FILE *stream;
    char *target, *temporary;
} NewFile;

bool new_file_open(NewFile *file, const char *target, Error *error);

/* Gives it another target in the same folder. */
bool new_file_retarget(NewFile *file, const char *target, Error *error);

/* Reports any earlier failed write too. On failure the target is untouched. Either way the NewFile
 * is finished with. */
bool new_file_commit(NewFile *file, Error *error);

/* Does nothing to a zeroed or committed NewFile. */
void new_file_discard(NewFile *file);

bool file_write(const char *path, const void *bytes, size_t size, Error *error);

/* An unnamed read-write file in $TMPDIR, gone once it is closed. */
FILE *file_open_scratch(Error *error);

#endif
