#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/random.h"

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool folder_holds(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && path_exists(path);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_create_parent(const char *path, Error *error)
{
    char *prefix = text_format(error, "%s", path);
    if (!prefix) return false;
    bool ok = true;
    for (char *slash = strchr(prefix, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (*prefix && !path_is_folder(prefix) && mkdir(prefix, 0777) != 0) {
            /* Another process may have just made it. */
            ok = (errno == EEXIST && path_is_folder(prefix)) ||
                 FAIL_ERRNO(error, prefix, "create the folder");
        }
        *slash = '/';
    }
    free(prefix);
    return ok;
}

bool folder_create(const char *path, Error *error)
{
    char *inside = text_format(error, "%s/", path);
    bool ok = inside && folder_create_parent(inside, error);
    free(inside);
    return ok;
}

char *folder_of_caches(Error *error)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && *caches) return text_format(error, "%s", caches);
    if (home && *home) return text_format(error, "%s/.cache", home);
    error_set(error, ASR_ERROR_FILE, "there is no cache folder: set HOME or XDG_CACHE_HOME");
    return NULL;
}

bool file_read(const char *path, size_t limit, Buffer *out, Error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) return FAIL_ERRNO(error, path, "open");
    char block[1 << 16];
    size_t total = 0;
    while (total <= limit && !feof(stream) && !ferror(stream)) {
        size_t size = fread(block, 1, sizeof block, stream);
        buffer_append(out, block, size);
        total += size;
    }
    bool ok = !ferror(stream) || FAIL_ERRNO(error, path, "read");
    fclose(stream);
    if (total > limit) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s: larger than the limit of %zu bytes", path, limit);
    }
    return ok && buffer_check(out, error);
}

/* Archives and copies set the time of modification, but nothing can set the time of change. */
static uint64_t identity_of(const struct stat *status)
{
    const uint64_t facts[] = {status->st_size,        status->st_ino,
                              status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    uint64_t identity = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++) identity = random_mix(identity, facts[i]);
    return identity;
}

bool file_identity(const char *path, uint64_t *identity)
{
    struct stat status;
    if (stat(path, &status) != 0) return false;
    *identity = identity_of(&status);
    return true;
}

static bool map_descriptor(int descriptor, const char *path, size_t most, MappedFile *file,
                           Error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) return FAIL_ERRNO(error, path, "read");
    if (!S_ISREG(status.st_mode))
        return FAIL(error, ASR_ERROR_FILE, "%s: not a regular file", path);
    size_t size = (size_t)status.st_size < most ? (size_t)status.st_size : most;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    if (data == MAP_FAILED) return FAIL_ERRNO(error, path, "map");
    *file = (MappedFile){data, size, identity_of(&status), (size_t)status.st_size - size};
    return true;
}

bool file_map(const char *path, MappedFile *file, Error *error)
{
    return file_map_start(path, SIZE_MAX, file, error);
}

bool file_map_start(const char *path, size_t most, MappedFile *file, Error *error)
{
    *file = (MappedFile){0};
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return FAIL_ERRNO(error, path, "open");
    bool ok = map_descriptor(descriptor, path, most, file, error);
    close(descriptor);
    return ok;
}

void file_release_pages(const MappedFile *file)
{
    if (file->data) madvise((void *)file->data, file->size, MADV_DONTNEED);
}

void file_unmap(MappedFile *file)
{
    if (file->data) munmap((void *)file->data, file->size);
    *file = (MappedFile){0};
}

/* Best effort, since some file systems have no modes. A group that cannot be kept loses its rights,
 * so that they do not pass to ours. */
static void copy_access(int descriptor, const char *from, const struct stat *status)
{
    static const char list_name[] = "system.posix_acl_access";
    bool same_group = fchown(descriptor, status->st_uid, status->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, status->st_gid) == 0;
    char list[4096];
    ssize_t size = same_group ? getxattr(from, list_name, list, sizeof list) : 0;
    if (size <= 0 || fsetxattr(descriptor, list_name, list, (size_t)size, 0) != 0)
        fremovexattr(descriptor, list_name);
    fchmod(descriptor, status->st_mode & (same_group ? 0777 : 0707));
}

static FILE *create_like(const char *path, const char *like)
{
    struct stat status;
    bool exists = stat(like, &status) == 0 && S_ISREG(status.st_mode);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (descriptor < 0) return NULL;
    if (exists) copy_access(descriptor, like, &status);
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        close(descriptor);
        unlink(path);
    }
    return stream;
}

bool new_file_open(NewFile *file, const char *target, Error *error)
{
    static atomic_uint serial;
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    *file = (NewFile){.target = text_format(error, "%s", target)};
    /* A name can be taken by what a killed process left, or by a process on another machine. */
    while (file->target) {
        char *temporary = text_format(error, "%.*s.asr-%d-%u.tmp", folder_length, target,
                                      (int)getpid(), atomic_fetch_add(&serial, 1));
        if (!temporary) break;
        file->stream = create_like(temporary, target);
        if (file->stream) {
            file->temporary = temporary;
            return true;
        }
        bool taken = errno == EEXIST;
        error_set_errno(error, target, "write");
        free(temporary);
        if (!taken) break;
    }
    new_file_discard(file);
    return false;
}

bool new_file_retarget(NewFile *file, const char *target, Error *error)
{
    char *copy = text_format(error, "%s", target);
    if (!copy) return false;
    free(file->target);
    file->target = copy;
    struct stat status;
    if (stat(target, &status) == 0 && S_ISREG(status.st_mode))
        copy_access(fileno(file->stream), target, &status);
    return true;
}

bool new_file_commit(NewFile *file, Error *error)
{
    bool ok = fflush(file->stream) == 0 && !ferror(file->stream) &&
              fsync(fileno(file->stream)) == 0 && rename(file->temporary, file->target) == 0;
    if (ok) {
        free(file->temporary);
        file->temporary = NULL;
    } else {
        error_set_errno(error, file->target, "write");
    }
    new_file_discard(file);
    return ok;
}

void new_file_discard(NewFile *file)
{
    if (file->stream) fclose(file->stream);
    if (file->temporary) unlink(file->temporary);
    free(file->temporary);
    free(file->target);
    *file = (NewFile){0};
}

bool file_write(const char *path, const void *bytes, size_t size, Error *error)
{
    NewFile file;
    if (!new_file_open(&file, path, error)) return false;
    if (size) fwrite(bytes, 1, size, file.stream);
    return new_file_commit(&file, error);
}

FILE *file_open_scratch(Error *error)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    char *path = text_format(error, "%s/asr-XXXXXX", folder);
    if (!path) return NULL;
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    if (!stream) error_set_errno(error, folder, "create a temporary file");
    if (descriptor >= 0) unlink(path);
    if (descriptor >= 0 && !stream) close(descriptor);
    free(path);
    return stream;
}
