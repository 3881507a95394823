#include "store/hub_snapshot.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "store/hub_blob.h"
#include "store/hub_settings.h"
#include "store/shard_index.h"

#define CONFIG_NAME "config.json"
#define TOKENIZER_NAME "tokenizer.json"
#define GENERATION_NAME "generation_config.json"

/* Room in a path for the longest layout and file name beneath the cache folder. */
enum { LAYOUT_ROOM = 1024 };

typedef struct {
    char text[PATH_MAX];
} Path;

typedef struct {
    const char *repository;
    Path root, locks;
    char commit[HUB_COMMIT_DIGITS + 1];
    bool weights; /* whether they are wanted */
    Progress progress;
    HubClient *client; /* NULL until the hub is needed */
} Snapshot;

/* ---- The cache ---- */

PRINTF_LIKE(1, 2) static Path path_format(const char *format, ...)
{
    Path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

static bool snapshot_init(Snapshot *snapshot, const char *repository, Error *error)
{
    char *cache = hub_cache_folder(error);
    if (!cache) return false;
    const char *slash = strchr(repository, '/');
    Path name = path_format("models--%.*s--%s", (int)(slash - repository), repository, slash + 1);
    *snapshot = (Snapshot){.repository = repository,
                           .root = path_format("%s/%s", cache, name.text),
                           .locks = path_format("%s/.locks/%s", cache, name.text)};
    bool ok = strlen(cache) < PATH_MAX - LAYOUT_ROOM ||
              FAIL(error, ASR_ERROR_FILE, "the hub cache's path is too long; set HF_HUB_CACHE");
    free(cache);
    return ok;
}

static Path file_path(const Snapshot *snapshot, const char *file)
{
    return path_format("%s/snapshots/%s/%s", snapshot->root.text, snapshot->commit, file);
}

/* An empty file here records that the hub does not have that one. */
static Path absence_path(const Snapshot *snapshot, const char *file)
{
    return path_format("%s/.no_exist/%s/%s", snapshot->root.text, snapshot->commit, file);
}

static Path reference_path(const Snapshot *snapshot)
{
    return path_format("%s/refs/main", snapshot->root.text);
}

static bool holds(const Snapshot *snapshot, const char *file)
{
    Path path = file_path(snapshot, file);
    return path_exists(path.text);
}

static bool is_settled(const Snapshot *snapshot, const char *file)
{
    Path marker = absence_path(snapshot, file);
    return holds(snapshot, file) || path_exists(marker.text);
}

static bool read_index(const Snapshot *snapshot, ShardIndex *index, Error *error)
{
    Path path = file_path(snapshot, SHARD_INDEX_NAME);
    return shard_index_read(index, path.text, error);
}

static bool holds_weights(const Snapshot *snapshot)
{
    if (holds(snapshot, WEIGHTS_NAME)) return true;
    Error ignored;
    ShardIndex index;
    bool all = read_index(snapshot, &index, &ignored);
    for (size_t i = 0; all && i < index.count; i++) all = holds(snapshot, index.files[i]);
    shard_index_free(&index);
    return all;
}

/* Moves to the commit that the cache calls main, and says whether a model can be loaded from it. */
static bool find_cached(Snapshot *snapshot)
{
    Error ignored;
    Buffer text = {0};
    Path path = reference_path(snapshot);
    bool found = file_read(path.text, 2 * sizeof snapshot->commit, &text, &ignored);
    buffer_truncate(&text, strcspn(buffer_text(&text), "\r\n"));
    found = found && hub_is_hash(buffer_text(&text), HUB_COMMIT_DIGITS);
    if (found) memcpy(snapshot->commit, text.data, sizeof snapshot->commit);
    buffer_free(&text);
    return found && holds(snapshot, CONFIG_NAME) && holds(snapshot, TOKENIZER_NAME) &&
           (!snapshot->weights || holds_weights(snapshot));
}

static bool write_text(Path path, const char *text, Error *error)
{
    return folder_create_parent(path.text, error) &&
           file_write(path.text, text, strlen(text), error);
}

static bool link_blob(const Snapshot *snapshot, const HubBlob *blob, Error *error)
{
    Path link = file_path(snapshot, blob->file), target = path_format("../../blobs/%s", blob->tag);
    if (!folder_create_parent(link.text, error)) return false;
    /* The link may dangle, or another process may have just made it. */
    for (int tries = 0; tries < 2; tries++) {
        if (symlink(target.text, link.text) == 0) return true;
        int cause = errno;
        if (path_exists(link.text)) return true;
        errno = cause;
        if (cause != EEXIST || unlink(link.text) != 0) break;
    }
    /* Where the file system has no links, a snapshot holds the files themselves. */
    return ((errno == EPERM || errno == EOPNOTSUPP) && rename(blob->path, link.text) == 0) ||
           FAIL_ERRNO(error, link.text, "write");
}

/* ---- Fetching ---- */

static bool describe_file(const Snapshot *snapshot, const char *revision, const char *file,
                          HubReply *reply, Error *error)
{
    Path activity = path_format("looking up %s", snapshot->repository);
    return hub_client_head(snapshot->client, revision, file, activity.text, reply, error);
}

static bool check_description(const Snapshot *snapshot, const char *file, const HubReply *reply,
                              Error *error)
{
    if (reply->status >= 400) return hub_client_explain(snapshot->client, file, reply, error);
    return (*reply->commit && *reply->tag && reply->size >= 0) ||
           FAIL(error, ASR_ERROR_NETWORK,
                "the answer for %s lacks the hub's commit, checksum or size; check HF_ENDPOINT and "
                "any proxy",
                file);
}

static bool store_file(const Snapshot *snapshot, const char *file, const HubReply *reply,
                       Error *error)
{
    Path path = path_format("%s/blobs/%s", snapshot->root.text, reply->tag);
    Path lock = path_format("%s/%s.lock", snapshot->locks.text, reply->tag);
    Path activity = path_format("downloading %s/%s", snapshot->repository, file);
    HubBlob blob = {.client = snapshot->client,
                    .progress = snapshot->progress,
                    .activity = activity.text,
                    .commit = snapshot->commit,
                    .file = file,
                    .tag = reply->tag,
                    .size = (uint64_t)reply->size,
                    .path = path.text,
                    .lock_path = lock.text};
    return hub_blob_fetch(&blob, error) && link_blob(snapshot, &blob, error);
}

/* Fetches a file, or records that the hub does not have it. */
static bool settle_file(const Snapshot *snapshot, const char *file, Error *error)
{
    if (holds(snapshot, file)) return true;
    HubReply reply;
    if (!describe_file(snapshot, snapshot->commit, file, &reply, error)) return false;
    if (reply.status == 404) return write_text(absence_path(snapshot, file), "", error);
    return check_description(snapshot, file, &reply, error) &&
           store_file(snapshot, file, &reply, error);
}

static bool require_file(const Snapshot *snapshot, const char *file, const char *advice,
                         Error *error)
{
    return settle_file(snapshot, file, error) &&
           (holds(snapshot, file) ||
            FAIL(error, ASR_ERROR_FILE, "the model has no %s%s", file, advice));
}

#define SAVE_AGAIN "; load it in transformers, call save_pretrained, and use that folder"

static bool fetch_weights(const Snapshot *snapshot, Error *error)
{
    if (!settle_file(snapshot, WEIGHTS_NAME, error)) return false;
    if (holds(snapshot, WEIGHTS_NAME)) return true;
    ShardIndex index = {0};
    bool ok = require_file(snapshot, SHARD_INDEX_NAME, " or " WEIGHTS_NAME SAVE_AGAIN, error) &&
              read_index(snapshot, &index, error);
    for (size_t i = 0; ok && i < index.count; i++) {
        ok = require_file(snapshot, index.files[i], ", though its index names it", error);
    }
    shard_index_free(&index);
    return ok;
}

/* The first answer fixes the commit, so that a push cannot mix two versions. The reference is
 * written last, so that it never moves from a whole snapshot to part of one. */
static bool fetch_files(Snapshot *snapshot, Error *error)
{
    HubReply reply;
    if (!describe_file(snapshot, "main", CONFIG_NAME, &reply, error) ||
        !check_description(snapshot, CONFIG_NAME, &reply, error)) {
        return false;
    }
    memcpy(snapshot->commit, reply.commit, sizeof snapshot->commit);
    return (holds(snapshot, CONFIG_NAME) || store_file(snapshot, CONFIG_NAME, &reply, error)) &&
           require_file(snapshot, TOKENIZER_NAME, SAVE_AGAIN, error) &&
           settle_file(snapshot, GENERATION_NAME, error) &&
           (!snapshot->weights || fetch_weights(snapshot, error)) &&
           write_text(reference_path(snapshot), snapshot->commit, error);
}

static bool fetch_from_hub(Snapshot *snapshot, Error *error)
{
    const char *offline = hub_offline_variable();
    if (offline) {
        return FAIL(error, ASR_ERROR_NETWORK,
                    "not in the cache (%s), and %s forbids downloading; unset it, or give a folder",
                    snapshot->root.text, offline);
    }
    snapshot->client = hub_client_create(snapshot->repository, snapshot->progress, error);
    bool ok = snapshot->client && fetch_files(snapshot, error);
    hub_client_free(snapshot->client);
    return ok;
}

bool hub_snapshot_started(const char *repository)
{
    Error ignored;
    Snapshot snapshot;
    return snapshot_init(&snapshot, repository, &ignored) && path_is_folder(snapshot.root.text);
}

char *hub_snapshot_fetch(const char *repository, bool weights, Progress progress, Error *error)
{
    Snapshot snapshot;
    if (!snapshot_init(&snapshot, repository, error)) return NULL;
    snapshot.progress = progress;
    snapshot.weights = weights;
    bool ok = (find_cached(&snapshot) && is_settled(&snapshot, GENERATION_NAME)) ||
              fetch_from_hub(&snapshot, error);
    /* Another client may have cached all but the optional file, which is no reason to fail. */
    if (ok || (error->status != ASR_ERROR_CANCELLED && find_cached(&snapshot))) {
        return text_format(error, "%s/snapshots/%s", snapshot.root.text, snapshot.commit);
    }
    error_prefix(error, "%s", repository);
    return NULL;
}
