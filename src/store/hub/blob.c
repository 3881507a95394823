#include "store/hub/blob.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "store/hub/checksum.h"
#include "store/hub/lock.h"

enum { MOST_CONNECTIONS = 20 };

static bool check_room(const HubTarget *target, Error *error)
{
    struct statvfs disk;
    /* Some network file systems report no size at all. A write will tell. */
    if (fstatvfs(target->descriptor, &disk) != 0 || !disk.f_blocks) return true;
    uint64_t room = (uint64_t)(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
    uint64_t needed = target->total - target->size;
    return needed <= room ||
           FAIL(error, ASR_ERROR_FILE,
                "%s: the disk has %.1f MB free, and %.1f MB are needed; free some space or set "
                "HF_HUB_CACHE",
                target->path, (double)room / 1e6, (double)needed / 1e6);
}

/* Connects again after a break, as long as each connection brings something. */
static bool receive_rest(const HubBlob *blob, HubTarget *target, Error *error)
{
    for (int connections = 1; target->size < target->total; connections++) {
        uint64_t before = target->size;
        HubReply reply;
        if (hub_client_get(blob->client, blob->commit, blob->file, blob->activity, target, &reply,
                           error)) {
            if (reply.status != 200 && reply.status != 206) {
                return hub_client_explain(blob->client, blob->file, &reply, error);
            }
            if (target->size == target->total) break;
            error_set(error, ASR_ERROR_NETWORK, "the download of %s broke off; run again to resume",
                      blob->file);
        }
        if (error->status != ASR_ERROR_NETWORK || target->size == before ||
            connections == MOST_CONNECTIONS) {
            return false;
        }
    }
    return true;
}

static bool complete_partial(const HubBlob *blob, const char *path, Error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) return FAIL_ERRNO(error, path, "write");
    struct stat status;
    bool ok = fstat(descriptor, &status) == 0 || FAIL_ERRNO(error, path, "read");
    if (ok && (uint64_t)status.st_size < blob->size) {
        HubTarget target = {descriptor, path, (uint64_t)status.st_size, blob->size};
        ok = check_room(&target, error) && receive_rest(blob, &target, error);
    }
    ok = ok && (fsync(descriptor) == 0 || FAIL_ERRNO(error, path, "write"));
    close(descriptor);
    return ok;
}

static bool download(const HubBlob *blob, const char *partial, Error *error)
{
    /* What an earlier run left may be the damaged part, so that earns a second try. */
    for (int tries = path_exists(partial) ? 2 : 1; tries; tries--) {
        bool same = false;
        if (!complete_partial(blob, partial, error) ||
            !hub_checksum_compare(partial, blob->tag, blob->progress, &same, error)) {
            return false;
        }
        if (same) return rename(partial, blob->path) == 0 || FAIL_ERRNO(error, blob->path, "write");
        unlink(partial);
    }
    return FAIL(error, ASR_ERROR_FORMAT,
                "the download of %s does not match its checksum, and was discarded; try again",
                blob->file);
}

bool hub_blob_fetch(const HubBlob *blob, Error *error)
{
    char *partial = text_format(error, "%s.incomplete", blob->path);
    HubLock lock;
    bool ok = partial && folder_create_parent(blob->path, error) &&
              hub_lock_take(&lock, blob->lock_path, partial, blob->progress, error);
    if (ok) {
        /* Another process may have just fetched it, or another commit may share it. */
        bool same = false;
        ok = (!path_exists(blob->path) ||
              hub_checksum_compare(blob->path, blob->tag, blob->progress, &same, error)) &&
             (same || download(blob, partial, error));
        hub_lock_release(&lock);
    }
    free(partial);
    return ok;
}
