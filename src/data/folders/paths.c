#include "data/folders/paths.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const recording_extensions[] = {
    "3g2", "3ga",  "3gp",  "aac",  "ac3",  "aif",  "aifc", "aiff", "amr",  "ape", "asf", "au",
    "avi", "awb",  "bwf",  "caf",  "dss",  "flac", "flv",  "gsm",  "m2ts", "m4a", "m4b", "m4v",
    "mka", "mkv",  "mov",  "mp2",  "mp3",  "mp4",  "mpeg", "mpg",  "mpga", "mts", "mxf", "oga",
    "ogg", "opus", "ogv",  "ra",   "rf64", "rm",   "snd",  "sph",  "spx",  "ts",  "vob", "voc",
    "w64", "wav",  "wave", "weba", "webm", "wma",  "wmv",  "wv",
};

bool path_names_recording(const char *path)
{
    const char *extension = path_extension(path);
    for (size_t i = 0; i < COUNT_OF(recording_extensions); i++) {
        if (strcasecmp(extension, recording_extensions[i]) == 0) return true;
    }
    return false;
}

size_t path_recording_stem_length(const char *path)
{
    enum { LONGEST_EXTENSION = 5 };
    const char *extension = path_extension(path);
    size_t length = strlen(extension), digits = 0, letters = 0;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)extension[i]) != 0;
        letters += isalpha((unsigned char)extension[i]) != 0;
    }
    bool is_extension = letters && letters + digits == length && length <= LONGEST_EXTENSION;
    return is_extension ? path_stem_length(path) : strlen(path);
}

const char *path_separator(const char *folder)
{
    return *path_name(folder) ? "/" : "";
}

bool path_list_add(PathList *list, char *path, Error *error)
{
    if (path &&
        array_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items, error)) {
        list->items[list->count++] = path;
        return true;
    }
    free(path);
    return false;
}

void path_list_free(PathList *list)
{
    for (size_t i = 0; i < list->count; i++) free(list->items[i]);
    free(list->items);
    *list = (PathList){0};
}

typedef struct {
    uint64_t device, inode;
} Identity;

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Identity));
}

bool file_set_add(FileSet *set, const struct stat *file, Error *error)
{
    if (file_set_has(set, file)) return true;
    Identity *identity = allocate(1, sizeof *identity, error);
    if (!identity) return false;
    *identity = (Identity){file->st_dev, file->st_ino};
    if (tsearch(identity, &set->tree, compare_identities)) return true;
    free(identity);
    return FAIL_MEMORY(error);
}

bool file_set_has(const FileSet *set, const struct stat *file)
{
    return tfind(&(Identity){file->st_dev, file->st_ino}, &set->tree, compare_identities) != NULL;
}

void file_set_free(FileSet *set)
{
    tdestroy(set->tree, free);
    set->tree = NULL;
}
