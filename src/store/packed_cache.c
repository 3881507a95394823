#include "store/packed_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "store/weight_names.h"

#define MAGIC "asr packed weights; safe to delete\n"

/* No file takes this long between two writes. */
enum { ABANDONED_SECONDS = 3600 };

/* A file is this, the content, and the origin: the folders of the weights, each ended by a NUL. */
typedef struct {
    char magic[40];
    uint64_t origin_size, key, checksum;
} PackedHeader;

typedef struct {
    char text[2 * PATH_MAX];
    size_t size;
} Origin;

static PackedHeader header_for(const Origin *origin, uint64_t key, const void *content, size_t size)
{
    return (PackedHeader){MAGIC, origin->size, key, XXH3_64bits(content, size)};
}

static char *cache_folder(void)
{
    Error ignored;
    char *caches = folder_of_caches(&ignored);
    char *folder = caches ? text_format(&ignored, "%s/asr", caches) : NULL;
    free(caches);
    return folder;
}

static bool add_folder(Origin *origin, const char *folder)
{
    if (!realpath(folder, origin->text + origin->size)) return false;
    origin->size += strlen(origin->text + origin->size) + 1;
    return true;
}

static char *cache_path(PackedSource source, Origin *origin)
{
    Error ignored;
    origin->size = 0;
    char *folder = cache_folder(), *path = NULL;
    if (folder && add_folder(origin, source.folder) &&
        (!source.base || add_folder(origin, source.base))) {
        path = text_format(&ignored, "%s/%016" PRIx64 ".packed", folder,
                           XXH3_64bits(origin->text, strlen(origin->text)));
    }
    free(folder);
    return path;
}

const void *packed_cache_open(PackedSource source, size_t size, MappedFile *file)
{
    Error ignored;
    Origin origin;
    char *path = cache_path(source, &origin);
    bool mapped = path && file_map(path, file, &ignored);
    free(path);
    if (!mapped) return NULL;
    if (file->size == sizeof(PackedHeader) + size + origin.size) {
        const uint8_t *content = file->data + sizeof(PackedHeader);
        PackedHeader expected = header_for(&origin, source.key, content, size);
        if (memcmp(file->data, &expected, sizeof expected) == 0 &&
            memcmp(content + size, origin.text, origin.size) == 0) {
            return content;
        }
    }
    file_unmap(file);
    return NULL;
}

void packed_cache_save(PackedSource source, const void *content, size_t size)
{
    Error ignored;
    NewFile file;
    Origin origin;
    char *path = cache_path(source, &origin);
    if (path && folder_create_parent(path, &ignored) && new_file_open(&file, path, &ignored)) {
        PackedHeader header = header_for(&origin, source.key, content, size);
        fwrite(&header, sizeof header, 1, file.stream);
        fwrite(content, 1, size, file.stream);
        fwrite(origin.text, 1, origin.size, file.stream);
        new_file_commit(&file, &ignored);
    }
    free(path);
}

/* ---- Trimming ---- */

static bool read_origin(int descriptor, off_t file_size, Origin *origin)
{
    PackedHeader header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, MAGIC, sizeof MAGIC) != 0 || !header.origin_size ||
        header.origin_size > sizeof origin->text) {
        return false;
    }
    origin->size = header.origin_size;
    return pread(descriptor, origin->text, origin->size, file_size - (off_t)origin->size) ==
               (ssize_t)origin->size &&
           !origin->text[origin->size - 1];
}

/* A folder that cannot be looked into may still have them. */
static bool has_lost_weights(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(weight_names); i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", folder, weight_names[i].file) >= PATH_MAX ||
            access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR)) {
            return false;
        }
    }
    return true;
}

/* A file that names no origin can never be opened either. */
static bool is_orphan(int folder, const char *name, off_t size)
{
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    Origin origin;
    bool orphan = !read_origin(descriptor, size, &origin);
    close(descriptor);
    for (size_t at = 0; !orphan && at < origin.size; at += strlen(origin.text + at) + 1)
        orphan = has_lost_weights(origin.text + at);
    return orphan;
}

/* The name holds the writer's process id, which another process may have by now. A writer on
 * another machine seems dead, and loses no more than the saving. */
static bool is_abandoned(const char *name, time_t written)
{
    long writer = strtol(name + strcspn(name, "0123456789"), NULL, 10);
    return difftime(time(NULL), written) > ABANDONED_SECONDS ||
           (writer > 0 && writer <= INT_MAX && kill((pid_t)writer, 0) != 0 && errno == ESRCH);
}

static bool is_litter(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0 || !S_ISREG(status.st_mode)) return false;
    if (fnmatch(NEW_FILE_PATTERN, name, 0) == 0) return is_abandoned(name, status.st_mtime);
    return strcmp(name + strspn(name, "0123456789abcdef"), ".packed") == 0 &&
           is_orphan(folder, name, status.st_size);
}

void packed_cache_trim(void)
{
    char *folder = cache_folder();
    DIR *listing = folder ? opendir(folder) : NULL;
    free(folder);
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (is_litter(dirfd(listing), entry->d_name)) unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}
