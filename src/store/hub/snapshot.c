#include "store/hub/snapshot.h"

#include <string.h>

#include "base/file.h"
#include "store/hub/blob.h"
#include "store/hub/cache.h"
#include "store/hub/settings.h"
#include "store/shard_index.h"
#include "store/weight_names.h"

#define CONFIG_FILE "config.json"
#define ADAPTER_CONFIG_FILE "adapter_config.json"

/* The same walk over the files is made in the cache alone and, if need be, with the hub. */
typedef struct {
    const char *repository, *revision;
    HubRequest request;
    HubCache cache;
    HubClient *client;          /* NULL until the hub is needed */
    bool reread;                /* even the blobs that were found right before */
    bool doubtful;              /* the cache alone leaves a question open */
    bool final;                 /* the failure is one that no other try can mend */
    char damaged[NAME_MAX + 1]; /* the file that sent us to the hub, if one did */
} Snapshot;

static bool lists(const Snapshot *snapshot, const char *file)
{
    return hub_cache_lists(&snapshot->cache, file);
}

/* ---- One file ---- */

static bool look_up(const Snapshot *snapshot, const char *revision, const char *file,
                    HubReply *reply, Error *error)
{
    HubPath activity = hub_path("looking up %s", snapshot->repository);
    return hub_client_head(snapshot->client, revision, file, activity.text, reply, error);
}

static bool is_surely_absent(const HubReply *reply)
{
    return reply->status == 404 && strcmp(reply->error_code, "EntryNotFound") == 0;
}

/* A mirror gives no reason for a 404, but neither does a proxy that is out of order. */
static bool seems_absent(const HubReply *reply)
{
    return is_surely_absent(reply) || (reply->status == 404 && !*reply->error_code);
}

static bool check_reply(const Snapshot *snapshot, const char *file, const HubReply *reply,
                        Error *error)
{
    if (reply->status >= 400) return hub_client_explain(snapshot->client, file, reply, error);
    return (*reply->commit && *reply->tag && reply->size >= 0) ||
           FAIL(error, ASR_ERROR_NETWORK,
                "the answer for %s lacks the hub's commit, checksum or size; check HF_ENDPOINT and "
                "any proxy",
                file);
}

static bool download(const Snapshot *snapshot, const char *file, const HubReply *reply,
                     Error *error)
{
    HubPath path = hub_cache_blob(&snapshot->cache, reply->tag);
    HubPath lock = hub_path("%s/%s.lock", snapshot->cache.locks.text, reply->tag);
    HubPath activity = hub_path("downloading %s/%s", snapshot->repository, file);
    HubBlob blob = {.client = snapshot->client,
                    .progress = snapshot->request.progress,
                    .activity = activity.text,
                    .commit = snapshot->cache.commit,
                    .file = file,
                    .tag = reply->tag,
                    .size = (uint64_t)reply->size,
                    .path = path.text,
                    .lock_path = lock.text};
    return hub_blob_fetch(&blob, error) &&
           hub_cache_link(&snapshot->cache, file, reply->tag, error);
}

/* Someone may have put it there on purpose, so it is not replaced. */
static bool compare_plain(Snapshot *snapshot, const char *file, const char *tag, Error *error)
{
    bool same = false;
    if (!hub_cache_compare(&snapshot->cache, file, tag, snapshot->request.progress, &same, error))
        return false;
    snapshot->final = !same;
    return same || FAIL(error, ASR_ERROR_FORMAT,
                        "%s/%s is damaged or was changed; delete it, and it is fetched again",
                        snapshot->cache.folder.text, file);
}

static bool ask_hub(Snapshot *snapshot, const char *file, CachedState state, Error *error)
{
    HubReply reply;
    if (!look_up(snapshot, snapshot->cache.commit, file, &reply, error)) return false;
    if (state != CACHED_DAMAGED && seems_absent(&reply)) {
        if (state == CACHED_UNKNOWN && is_surely_absent(&reply))
            hub_cache_mark_absent(&snapshot->cache, file);
        return true;
    }
    return check_reply(snapshot, file, &reply, error) &&
           (state == CACHED_PLAIN ? compare_plain(snapshot, file, reply.tag, error)
                                  : download(snapshot, file, &reply, error));
}

static bool is_text(const char *file)
{
    const char *extension = strrchr(file, '.');
    return extension && (strcmp(extension, ".json") == 0 || strcmp(extension, ".txt") == 0);
}

/* Afterwards the file is sound, if the snapshot lists it. */
static bool settle(Snapshot *snapshot, const char *file, Error *error)
{
    CachedState state;
    if (!hub_cache_inspect(&snapshot->cache, file, snapshot->reread, snapshot->request.progress,
                           &state, error)) {
        snapshot->final = true;
        return false;
    }
    if (state == CACHED_SOUND || state == CACHED_ABSENT) return true;
    /* An editor leaves a plain file where the link was. */
    if (state == CACHED_PLAIN && is_text(file) && !snapshot->request.thorough) return true;
    if (snapshot->client) return ask_hub(snapshot, file, state, error);
    snapshot->doubtful = true;
    if (state != CACHED_DAMAGED) return true;
    snprintf(snapshot->damaged, sizeof snapshot->damaged, "%s", file);
    return FAIL(error, ASR_ERROR_FORMAT,
                "%s/%s is damaged: the blob that it links to is gone or fails its checksum; mend "
                "it with 'asr pull OWNER/NAME@COMMIT'",
                snapshot->cache.folder.text, file);
}

static bool require(Snapshot *snapshot, const char *file, const char *why, Error *error)
{
    return settle(snapshot, file, error) &&
           (lists(snapshot, file) ||
            FAIL(error, ASR_ERROR_FILE, "the model has no %s%s", file, why));
}

/* ---- The files of a model ---- */

static bool settle_config(Snapshot *snapshot, Error *error)
{
    if (!settle(snapshot, CONFIG_FILE, error) ||
        (!lists(snapshot, CONFIG_FILE) &&
         !require(snapshot, ADAPTER_CONFIG_FILE, " or " CONFIG_FILE, error))) {
        return false;
    }
    const HubRequest *request = &snapshot->request;
    snapshot->final =
        request->accept && !request->accept(snapshot->cache.folder.text, request->progress, error);
    return !snapshot->final;
}

/* Either form will do, and a model with neither may borrow its base's. */
static bool settle_tokenizer(Snapshot *snapshot, Error *error)
{
    static const char whole[] = "tokenizer.json", vocabulary[] = "vocab.json";
    static const char *const rest[] = {"merges.txt", "added_tokens.json", "tokenizer_config.json",
                                       "special_tokens_map.json"};
    if (!settle(snapshot, whole, error)) return false;
    if (lists(snapshot, whole)) return true;
    bool ok = settle(snapshot, vocabulary, error);
    for (size_t i = 0; ok && lists(snapshot, vocabulary) && i < COUNT_OF(rest); i++)
        ok = settle(snapshot, rest[i], error);
    return ok;
}

static bool require_shards(Snapshot *snapshot, const char *index_file, Error *error)
{
    ShardIndex index;
    HubPath path = hub_cache_file(&snapshot->cache, index_file);
    bool ok = shard_index_read(&index, path.text, error);
    for (size_t i = 0; ok && i < index.count; i++)
        ok = require(snapshot, index.files[i], ", though its index names it", error);
    shard_index_free(&index);
    return ok;
}

static const WeightName *listed_weights(const Snapshot *snapshot)
{
    for (size_t i = 0; i < COUNT_OF(weight_names); i++) {
        if (lists(snapshot, weight_names[i].file)) return &weight_names[i];
    }
    return NULL;
}

/* Weights that are here already are not fetched again in a better format. */
static bool require_weights(Snapshot *snapshot, Error *error)
{
    const WeightName *name = listed_weights(snapshot);
    if (name && !settle(snapshot, name->file, error)) return false;
    for (size_t i = 0; !name && i < COUNT_OF(weight_names); i++) {
        if (!weight_names[i].is_adapter && !lists(snapshot, CONFIG_FILE)) continue;
        if (!settle(snapshot, weight_names[i].file, error)) return false;
        if (lists(snapshot, weight_names[i].file)) name = &weight_names[i];
    }
    if (!name) {
        return FAIL(error, ASR_ERROR_FILE,
                    "the model has no model.safetensors, pytorch_model.bin or adapter_model.*; if "
                    "it was converted to another format, use the original");
    }
    if (name->is_index) return require_shards(snapshot, name->file, error);
    return !name->is_adapter || !lists(snapshot, CONFIG_FILE) ||
           require(snapshot, ADAPTER_CONFIG_FILE, "", error);
}

/* These can only refuse a model, so one that is in use already is not held up to ask for them. */
static bool settle_features(Snapshot *snapshot, Error *error)
{
    static const char *const files[] = {"preprocessor_config.json", "processor_config.json"};
    const HubRequest *request = &snapshot->request;
    bool asks = request->weights && snapshot->client && !listed_weights(snapshot), ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(files); i++)
        ok = !(asks || lists(snapshot, files[i])) || settle(snapshot, files[i], error);
    return ok;
}

/* The weights come last, so that a snapshot that has them has the rest. */
static bool walk(Snapshot *snapshot, Error *error)
{
    return settle_config(snapshot, error) && settle(snapshot, "generation_config.json", error) &&
           settle_tokenizer(snapshot, error) && settle_features(snapshot, error) &&
           (!snapshot->request.weights || require_weights(snapshot, error));
}

/* ---- Choosing the commit ---- */

/* The first answer fixes the commit, so that a push cannot mix two versions. */
static bool resolve_revision(Snapshot *snapshot, Error *error)
{
    const char *revision = snapshot->revision;
    HubReply reply, adapter;
    if (!look_up(snapshot, revision, CONFIG_FILE, &reply, error)) return false;
    if (seems_absent(&reply)) {
        if (!look_up(snapshot, revision, ADAPTER_CONFIG_FILE, &adapter, error)) return false;
        if (!seems_absent(&adapter)) reply = adapter;
    }
    if (!check_reply(snapshot, CONFIG_FILE, &reply, error)) return false;
    if (hub_is_hash(revision, HUB_COMMIT_DIGITS) && strcmp(revision, reply.commit) != 0) {
        return FAIL(error, ASR_ERROR_NETWORK, "the answer is about commit %s; check HF_ENDPOINT",
                    reply.commit);
    }
    hub_cache_go_to(&snapshot->cache, reply.commit);
    return true;
}

/* A model that was in use is mended at its own commit, for as long as the hub has that. The
 * reference is written last, so that it never moves from a whole snapshot to part of one. */
static bool walk_with_hub(Snapshot *snapshot, bool usable, Error *error)
{
    if (usable) return walk(snapshot, error);
    if (*snapshot->cache.commit && listed_weights(snapshot)) {
        if (walk(snapshot, error)) return true;
        if (snapshot->final || error->status != ASR_ERROR_FILE) return false;
    }
    return resolve_revision(snapshot, error) && walk(snapshot, error) &&
           hub_cache_refer(&snapshot->cache, snapshot->revision, error);
}

static bool fetch(Snapshot *snapshot, bool usable, Error *error)
{
    if (snapshot->request.cached_only && !usable)
        return FAIL(error, ASR_ERROR_NETWORK, "not in the cache");
    const char *offline = hub_offline_variable();
    if (offline && *snapshot->damaged)
        return FAIL(error, ASR_ERROR_NETWORK, "%s forbids downloading; unset it", offline);
    if (offline) {
        return FAIL(error, ASR_ERROR_NETWORK,
                    "not in the cache (%s), and %s forbids downloading; unset it, or give a folder",
                    snapshot->cache.root.text, offline);
    }
    /* A model that can start does not wait for a hub that is in trouble. */
    snapshot->client =
        hub_client_create(snapshot->repository, !usable && !snapshot->request.impatient,
                          snapshot->request.progress, error);
    bool ok = snapshot->client && walk_with_hub(snapshot, usable, error);
    hub_client_free(snapshot->client);
    snapshot->client = NULL;
    return ok;
}

static bool is_last_word(const Snapshot *snapshot, const Error *error)
{
    return snapshot->final || error->status == ASR_ERROR_CANCELLED;
}

static bool complete(Snapshot *snapshot, Error *error)
{
    bool known = hub_cache_follow(&snapshot->cache, snapshot->revision);
    bool usable = known && walk(snapshot, error);
    if (usable && !snapshot->doubtful) return true;
    if (known && !usable && is_last_word(snapshot, error)) return false;
    if (usable) snapshot->reread = false;
    HubPath damaged = hub_cache_file(&snapshot->cache, snapshot->damaged);
    if (fetch(snapshot, usable, error)) return true;
    if (is_last_word(snapshot, error)) return false;
    if (*snapshot->damaged)
        error_prefix(error, "%s is damaged, and was not fetched again", damaged.text);
    /* Another client may have cached all but an optional file, which is no reason to fail. */
    return usable;
}

char *hub_snapshot_fetch(const char *repository, const char *revision, HubRequest request,
                         Error *error)
{
    Snapshot snapshot = {repository, revision, request, .reread = request.thorough};
    if (!hub_cache_open(&snapshot.cache, repository, error)) return NULL;
    if (complete(&snapshot, error)) return text_format(error, "%s", snapshot.cache.folder.text);
    bool pinned = strcmp(revision, HUB_MAIN) != 0;
    error_prefix(error, "%s%s%s", repository, pinned ? "@" : "", pinned ? revision : "");
    return NULL;
}

bool hub_snapshot_started(const char *repository)
{
    Error ignored;
    HubCache cache;
    return hub_cache_open(&cache, repository, &ignored) && path_is_folder(cache.root.text);
}

/* What else is wrong with a folder is for its reader to say. */
bool hub_snapshot_check(const char *folder, HubRequest request, Error *error)
{
    request.accept = NULL;
    Snapshot snapshot = {
        .request = request, .cache.folder = hub_path("%s", folder), .reread = request.thorough};
    return walk(&snapshot, error) || (!*snapshot.damaged && !is_last_word(&snapshot, error));
}
