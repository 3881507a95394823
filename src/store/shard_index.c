#include "store/shard_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int find_file(const ShardIndex *index, const char *file)
{
    const char **found = bsearch(&file, index->files, index->count, sizeof file, compare_names);
    return found ? (int)(found - index->files) : -1;
}

static bool list_files(ShardIndex *index, Error *error)
{
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach(index->weight_map, tensor, value)
    {
        const char *file = json_string_value(value);
        if (!file || !*file || *file == '.' || strchr(file, '/')) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "tensor '%.200s' is not mapped to a file in the model's own folder",
                        tensor);
        }
        if (find_file(index, file) >= 0) continue;
        if (index->count == MAX_SHARDS) {
            return FAIL(error, ASR_ERROR_FORMAT, "more than the limit of %d shards", MAX_SHARDS);
        }
        index->files[index->count++] = file;
        qsort(index->files, index->count, sizeof file, compare_names);
    }
    return index->count || FAIL(error, ASR_ERROR_FORMAT, "it has no 'weight_map'");
}

bool shard_index_read(ShardIndex *index, const char *path, Error *error)
{
    *index = (ShardIndex){0};
    json_t *root = json_read_object(path, error);
    if (!root) return false;
    index->weight_map = json_incref(json_object_get(root, "weight_map"));
    json_decref(root);
    index->files = allocate(MAX_SHARDS, sizeof *index->files, error);
    if (index->files && list_files(index, error)) return true;
    error_prefix(error, "%s", path);
    return false;
}

void shard_index_free(ShardIndex *index)
{
    json_decref(index->weight_map);
    free(index->files);
    *index = (ShardIndex){0};
}

int shard_index_find(const ShardIndex *index, const char *tensor)
{
    const char *file = json_string_value(json_object_get(index->weight_map, tensor));
    return file ? find_file(index, file) : -1;
}
