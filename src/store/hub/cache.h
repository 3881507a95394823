/* One repository's part of the cache, in the layout that Hugging Face's own client uses. */
#ifndef ASR_STORE_HUB_CACHE_H
#define ASR_STORE_HUB_CACHE_H

#include <limits.h>

#include "store/hub/http.h"

typedef struct {
    char text[PATH_MAX];
} HubPath;

HubPath hub_path(const char *format, ...) PRINTF_LIKE(1, 2);

typedef struct {
    HubPath root, locks; /* empty for a folder that was given by its path */
    HubPath folder;      /* the snapshot */
    char commit[HUB_COMMIT_DIGITS + 1];
} HubCache;

/* `repository` is a valid "owner/name". */
bool hub_cache_open(HubCache *cache, const char *repository, Error *error);
void hub_cache_go_to(HubCache *cache, const char *commit);

/* Goes to the commit that the revision stands for, if the cache knows. */
bool hub_cache_follow(HubCache *cache, const char *revision);

/* Records that the revision stands for the present commit. */
bool hub_cache_refer(const HubCache *cache, const char *revision, Error *error);

HubPath hub_cache_file(const HubCache *cache, const char *file);

/* Whether the snapshot has the name, even if its content is lost. */
bool hub_cache_lists(const HubCache *cache, const char *file);

typedef enum {
    CACHED_UNKNOWN, /* only the hub can say whether there is such a file */
    CACHED_ABSENT,
    CACHED_SOUND,
    CACHED_DAMAGED,
    CACHED_PLAIN, /* not a link to a blob, so only the hub knows its checksum */
} CachedState;

/* Reads a blob unless it was found right before; with `reread`, even then. */
bool hub_cache_inspect(const HubCache *cache, const char *file, bool reread, Progress progress,
                       CachedState *state, Error *error);

/* Compares a plain file with the checksum that the hub gives. */
bool hub_cache_compare(const HubCache *cache, const char *file, const char *tag, Progress progress,
                       bool *same, Error *error);

/* Records the hub's word that the commit has no such file, if the cache can be written. */
void hub_cache_mark_absent(const HubCache *cache, const char *file);

HubPath hub_cache_blob(const HubCache *cache, const char *tag);

/* Gives a blob that has just been checked its name in the snapshot. */
bool hub_cache_link(const HubCache *cache, const char *file, const char *tag, Error *error);

#endif
