#include "store/hub/pinned.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/hub/blob.h"
#include "store/hub/cache.h"
#include "store/hub/checksum.h"
#include "store/hub/settings.h"

static HubClient *create_client(const PinnedFile *file, Progress progress, Error *error)
{
    HubClient *client = hub_client_create(file->repository, true, progress, error);
    if (!client || file->host == HUB_HUGGING_FACE) return client;
    const char *endpoint = getenv("MODELSCOPE_ENDPOINT");
    if (!endpoint || !*endpoint) endpoint = "https://www.modelscope.cn";
    HubPath models =
        hub_path("%s%smodels", endpoint, endpoint[strlen(endpoint) - 1] == '/' ? "" : "/");
    if (hub_client_leave_for(client, models.text, error)) return client;
    hub_client_free(client);
    return NULL;
}

static bool download(const PinnedFile *file, const HubCache *cache, const char *path,
                     Progress progress, Error *error)
{
    const char *offline = hub_offline_variable();
    if (offline) {
        return FAIL(error, ASR_ERROR_NETWORK,
                    "not in the cache (%s), and %s forbids downloading; unset it", cache->root.text,
                    offline);
    }
    HubPath lock = hub_path("%s/%s.lock", cache->locks.text, file->sha256);
    HubPath activity = hub_path("downloading %s/%s", file->repository, file->file);
    HubBlob blob = {.client = create_client(file, progress, error),
                    .progress = progress,
                    .activity = activity.text,
                    .commit = file->revision,
                    .file = file->file,
                    .tag = file->sha256,
                    .size = file->size,
                    .path = path,
                    .lock_path = lock.text};
    bool ok = blob.client && hub_blob_fetch(&blob, error);
    hub_client_free(blob.client);
    return ok;
}

char *hub_fetch_pinned(const PinnedFile *file, Progress progress, Error *error)
{
    HubCache cache;
    if (!hub_cache_open(&cache, file->repository, error)) return NULL;
    HubPath path = hub_cache_blob(&cache, file->sha256);
    if (!hub_is_vouched_for(path.text, file->sha256)) {
        bool same = false;
        if ((path_exists(path.text) &&
             !hub_checksum_compare(path.text, file->sha256, progress, &same, error)) ||
            (!same && !download(file, &cache, path.text, progress, error))) {
            error_prefix(error, "%s", file->repository);
            return NULL;
        }
        hub_vouch_for(path.text, file->sha256);
    }
    return text_format(error, "%s", path.text);
}
