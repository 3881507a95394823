#include "store/hub/cache.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/hub/checksum.h"
#include "store/hub/settings.h"

/* Room in a path for the longest layout and file name beneath the cache folder. */
enum { LAYOUT_ROOM = 1024 };

/* What a file that has no tag is vouched for under. */
#define NO_TAG ""

HubPath hub_path(const char *format, ...)
{
    HubPath path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

bool hub_cache_open(HubCache *cache, const char *repository, Error *error)
{
    char *folder = hub_cache_folder(error);
    if (!folder) return false;
    const char *slash = strchr(repository, '/');
    HubPath name = hub_path("models--%.*s--%s", (int)(slash - repository), repository, slash + 1);
    *cache = (HubCache){.root = hub_path("%s/%s", folder, name.text),
                        .locks = hub_path("%s/.locks/%s", folder, name.text)};
    bool ok = strlen(folder) < PATH_MAX - LAYOUT_ROOM ||
              FAIL(error, ASR_ERROR_FILE, "the hub cache's path is too long; set HF_HUB_CACHE");
    free(folder);
    return ok;
}

/* ---- Revisions ---- */

void hub_cache_go_to(HubCache *cache, const char *commit)
{
    memcpy(cache->commit, commit, sizeof cache->commit);
    cache->folder = hub_path("%s/snapshots/%s", cache->root.text, commit);
}

static HubPath reference_path(const HubCache *cache, const char *revision)
{
    return hub_path("%s/refs/%s", cache->root.text, revision);
}

bool hub_cache_follow(HubCache *cache, const char *revision)
{
    Error ignored;
    Buffer text = {0};
    if (hub_is_hash(revision, HUB_COMMIT_DIGITS)) {
        buffer_append_text(&text, revision);
    } else {
        HubPath path = reference_path(cache, revision);
        file_read(path.text, 2 * sizeof cache->commit, &text, &ignored);
        buffer_truncate(&text, strcspn(buffer_text(&text), "\r\n"));
    }
    bool found = hub_is_hash(buffer_text(&text), HUB_COMMIT_DIGITS);
    if (found) hub_cache_go_to(cache, buffer_text(&text));
    buffer_free(&text);
    return found;
}

static bool write_text(const char *path, const char *text, Error *error)
{
    return folder_create_parent(path, error) && file_write(path, text, strlen(text), error);
}

bool hub_cache_refer(const HubCache *cache, const char *revision, Error *error)
{
    HubPath path = reference_path(cache, revision);
    return hub_is_hash(revision, HUB_COMMIT_DIGITS) || write_text(path.text, cache->commit, error);
}

/* ---- Files ---- */

HubPath hub_cache_file(const HubCache *cache, const char *file)
{
    return hub_path("%s/%s", cache->folder.text, file);
}

HubPath hub_cache_blob(const HubCache *cache, const char *tag)
{
    return hub_path("%s/blobs/%s", cache->root.text, tag);
}

bool hub_cache_lists(const HubCache *cache, const char *file)
{
    struct stat status;
    HubPath path = hub_cache_file(cache, file);
    return lstat(path.text, &status) == 0;
}

static HubPath marker_path(const HubCache *cache, const char *file)
{
    return hub_path("%s/.no_exist/%s/%s", cache->root.text, cache->commit, file);
}

void hub_cache_mark_absent(const HubCache *cache, const char *file)
{
    Error ignored;
    HubPath marker = marker_path(cache, file);
    if (path_exists(marker.text) || write_text(marker.text, "", &ignored))
        hub_vouch_for(marker.text, NO_TAG);
}

/* Python believes a marker even where the file is there. */
static void drop_marker(const HubCache *cache, const char *file)
{
    HubPath marker = marker_path(cache, file);
    if (*cache->commit) unlink(marker.text);
}

/* The name of the blob that `path` links to, which lies in `target`, or NULL. */
static const char *linked_tag(const char *path, HubPath *target)
{
    static const char blobs[] = "/blobs/";
    ssize_t size = readlink(path, target->text, sizeof target->text - 1);
    target->text[size < 0 ? 0 : size] = '\0';
    const char *tag = strrchr(target->text, '/');
    if (!tag++ || (size_t)(tag - target->text) < strlen(blobs) ||
        strncmp(tag - strlen(blobs), blobs, strlen(blobs)) != 0) {
        return NULL;
    }
    return hub_is_hash(tag, HUB_COMMIT_DIGITS) || hub_is_hash(tag, HUB_SHA256_DIGITS) ? tag : NULL;
}

bool hub_cache_inspect(const HubCache *cache, const char *file, bool reread, Progress progress,
                       CachedState *state, Error *error)
{
    if (!hub_cache_lists(cache, file)) {
        /* A marker counts once the hub has confirmed it, since a stray 404 may have made it. */
        HubPath marker = marker_path(cache, file);
        bool absent = *cache->commit && hub_is_vouched_for(marker.text, NO_TAG);
        *state = absent ? CACHED_ABSENT : CACHED_UNKNOWN;
        return true;
    }
    drop_marker(cache, file);
    HubPath path = hub_cache_file(cache, file), target;
    const char *tag = linked_tag(path.text, &target);
    *state = CACHED_PLAIN;
    if (!tag && !*cache->commit) return true;
    if (!path_exists(path.text)) {
        *state = CACHED_DAMAGED;
    } else if (!reread && hub_is_vouched_for(path.text, tag ? tag : NO_TAG)) {
        *state = CACHED_SOUND;
    } else if (tag) {
        bool same = false;
        if (!hub_checksum_compare(path.text, tag, progress, &same, error)) return false;
        if (same) hub_vouch_for(path.text, tag);
        *state = same ? CACHED_SOUND : CACHED_DAMAGED;
    }
    return true;
}

bool hub_cache_compare(const HubCache *cache, const char *file, const char *tag, Progress progress,
                       bool *same, Error *error)
{
    HubPath path = hub_cache_file(cache, file);
    if (!hub_checksum_compare(path.text, tag, progress, same, error)) return false;
    if (*same) hub_vouch_for(path.text, NO_TAG);
    return true;
}

bool hub_cache_link(const HubCache *cache, const char *file, const char *tag, Error *error)
{
    HubPath link = hub_cache_file(cache, file), blob = hub_cache_blob(cache, tag),
            target = hub_path("../../blobs/%s", tag), old;
    if (!folder_create_parent(link.text, error)) return false;
    drop_marker(cache, file);
    hub_vouch_for(blob.text, tag);
    /* A link may be there, to this blob or to a lost one. */
    for (int tries = 0; tries < 2; tries++) {
        if (symlink(target.text, link.text) == 0) return true;
        if (errno != EEXIST) break;
        const char *old_tag = linked_tag(link.text, &old);
        if (path_exists(link.text) && (!old_tag || strcmp(old_tag, tag) == 0)) return true;
        if (unlink(link.text) != 0) break;
    }
    /* Where the file system has no links, a snapshot holds the files themselves. Another process
     * may have just moved this one. */
    if ((errno != EPERM && errno != EOPNOTSUPP) ||
        (rename(blob.text, link.text) != 0 && (errno != ENOENT || !path_exists(link.text)))) {
        return FAIL_ERRNO(error, link.text, "write");
    }
    hub_vouch_for(link.text, NO_TAG);
    return true;
}
