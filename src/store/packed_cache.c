#include "store/packed_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
    char magic[48];
    uint64_t key, checksum;
} Header;

static Header header_for(uint64_t key, const void *content, size_t size)
{
    return (Header){"asr packed weights; safe to delete\n", key, XXH3_64bits(content, size)};
}

static char *cache_path(const char *model_folder, Error *error)
{
    char *caches = folder_of_caches(error), *source = realpath(model_folder, NULL), *path = NULL;
    if (caches && source) {
        path = text_format(error, "%s/asr/%016" PRIx64 ".packed", caches,
                           XXH3_64bits(source, strlen(source)));
    }
    free(caches);
    free(source);
    return path;
}

const void *packed_cache_open(const char *model_folder, uint64_t key, size_t size, MappedFile *file)
{
    Error ignored;
    char *path = cache_path(model_folder, &ignored);
    bool mapped = path && file_map(path, file, &ignored);
    free(path);
    if (!mapped) return NULL;
    if (file->size == sizeof(Header) + size) {
        Header expected = header_for(key, file->data + sizeof expected, size);
        if (memcmp(file->data, &expected, sizeof expected) == 0)
            return file->data + sizeof expected;
    }
    file_unmap(file);
    return NULL;
}

void packed_cache_save(const char *model_folder, uint64_t key, const void *content, size_t size)
{
    Error ignored;
    NewFile file;
    char *path = cache_path(model_folder, &ignored);
    if (path && folder_create_parent(path, &ignored) && new_file_open(&file, path, &ignored)) {
        Header header = header_for(key, content, size);
        fwrite(&header, sizeof header, 1, file.stream);
        fwrite(content, 1, size, file.stream);
        new_file_commit(&file, &ignored);
    }
    free(path);
}
