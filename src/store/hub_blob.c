#include "store/hub_blob.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"

enum { MOST_CONNECTIONS = 20, LOCK_POLL_MICROSECONDS = 50000, HASH_BLOCK = 1 << 20 };

/* ---- The lock ---- */

/* Python's client may delete the lock file on release, and a lock on that file excludes nobody. */
static bool is_still_named(int descriptor, const char *path)
{
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Returns a descriptor whose closing releases the lock, or -1. */
static int take_lock(const HubBlob *blob, Error *error)
{
    for (bool ok = folder_create_parent(blob->lock_path, error); ok;) {
        int descriptor = open(blob->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        bool locked = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0;
        if (locked && is_still_named(descriptor, blob->lock_path)) return descriptor;
        ok = locked || errno == EWOULDBLOCK || FAIL_ERRNO(error, blob->lock_path, "lock");
        if (descriptor >= 0) close(descriptor);
        ok = ok && progress_report(blob->progress, "waiting for another download", 0, 0, error);
        if (ok) usleep(LOCK_POLL_MICROSECONDS);
    }
    return -1;
}

/* ---- The checksum ---- */

static bool hash_content(const HubBlob *blob, const char *path, EVP_MD_CTX *hash, Error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) return FAIL_ERRNO(error, path, "open");
    char *block = allocate(HASH_BLOCK, 1, error);
    bool ok = block != NULL;
    for (uint64_t done = 0; ok && !feof(stream);) {
        size_t size = fread(block, 1, HASH_BLOCK, stream);
        done += size;
        ok = (!ferror(stream) || FAIL_ERRNO(error, path, "read")) &&
             (EVP_DigestUpdate(hash, block, size) || FAIL_MEMORY(error)) &&
             (feof(stream) ||
              progress_report(blob->progress, "checking the download", done, blob->size, error));
    }
    free(block);
    fclose(stream);
    return ok;
}

/* A tag of 64 digits is a SHA-256. One of 40 is a git object id, which hashes a header too. */
static bool compare_with_tag(const HubBlob *blob, const char *path, bool *same, Error *error)
{
    bool is_git = strlen(blob->tag) != HUB_SHA256_DIGITS;
    char header[32], digits[2 * EVP_MAX_MD_SIZE + 1] = "";
    size_t header_size = (size_t)snprintf(header, sizeof header, "blob %" PRIu64, blob->size) + 1;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool ok = (hash && EVP_DigestInit_ex(hash, is_git ? EVP_sha1() : EVP_sha256(), NULL) &&
               EVP_DigestUpdate(hash, header, is_git ? header_size : 0)) ||
              FAIL_MEMORY(error);
    ok = ok && hash_content(blob, path, hash, error) &&
         (EVP_DigestFinal_ex(hash, digest, &size) || FAIL_MEMORY(error));
    EVP_MD_CTX_free(hash);
    for (size_t i = 0; i < size; i++) snprintf(digits + 2 * i, 3, "%02x", digest[i]);
    *same = strcmp(digits, blob->tag) == 0;
    return ok;
}

/* ---- The download ---- */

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
            !compare_with_tag(blob, partial, &same, error)) {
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
    int lock = partial && folder_create_parent(blob->path, error) ? take_lock(blob, error) : -1;
    /* A blob that is already there is checked too, so that deleting the link to a damaged one is
     * enough to repair the cache. */
    bool same = false;
    bool ok = lock >= 0 &&
              (!path_exists(blob->path) || compare_with_tag(blob, blob->path, &same, error)) &&
              (same || download(blob, partial, error));
    if (lock >= 0) close(lock);
    free(partial);
    return ok;
}
