#include "store/checkpoint.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/random.h"
#include "store/safetensors_write.h"
#include "store/shard_index.h"
#include "store/torch_file.h"
#include "store/weight_names.h"

struct Checkpoint {
    char *index_path; /* NULL unless it is sharded */
    ShardIndex index;
    SafetensorsFile *shards; /* in the order of index.files */
    size_t count;
};

#define USE_ORIGINAL "use the Hugging Face model that it was converted from"

/* What people have in place of safetensors. The first match is reported. */
static const struct {
    const char *pattern, *advice;
} other_formats[] = {
    {"model-*-of-*.safetensors", "a shard, which needs " SHARD_INDEX_NAME " beside it"},
    {"pytorch_model-*-of-*.bin", "a shard, which needs " TORCH_SHARD_INDEX_NAME " beside it"},
    {"adapter_model.*", "an adapter, which needs adapter_config.json beside it"},
    {"model.bin", "a CTranslate2 (faster-whisper) model; " USE_ORIGINAL},
    {"ggml*.bin", "a ggml (whisper.cpp) model; " USE_ORIGINAL},
    {"*.gguf", "a ggml (whisper.cpp) model; " USE_ORIGINAL},
    {"*.pt", "a PyTorch pickle; convert it to the Hugging Face layout"},
};

static void explain_no_weights(const char *folder, Error *error)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        error_set_errno(error, folder, "open the model folder");
        return;
    }
    error_set(error, ASR_ERROR_FILE, "%s: no " WEIGHTS_NAME " or " TORCH_WEIGHTS_NAME " in it",
              folder);
    size_t best = COUNT_OF(other_formats);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        for (size_t i = 0; i < best; i++) {
            if (fnmatch(other_formats[i].pattern, entry->d_name, 0) != 0) continue;
            error_set(error, ASR_ERROR_FORMAT, "%s: no " WEIGHTS_NAME " in it; %s is %s", folder,
                      entry->d_name, other_formats[i].advice);
            best = i;
        }
    }
    closedir(listing);
}

bool checkpoint_open_file(SafetensorsFile *file, const char *path, Error *error)
{
    return strcmp(path_extension(path), "bin") == 0
               ? safetensors_open_as(file, path, torch_file_parse, error)
               : safetensors_open(file, path, error);
}

/* In transformers' order of preference. */
static const char *find_weights(const char *folder)
{
    for (const WeightName *name = weight_names; !name->is_adapter; name++) {
        if (folder_holds(folder, name->file)) return name->file;
    }
    return NULL;
}

bool checkpoint_is_in(const char *folder)
{
    return find_weights(folder);
}

static bool open_shards(Checkpoint *checkpoint, const char *folder, const char *const *files,
                        size_t count, Error *error)
{
    checkpoint->shards = allocate(count, sizeof *checkpoint->shards, error);
    bool ok = checkpoint->shards != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        char *path = text_format(error, "%s/%s", folder, files[i]);
        ok = path && checkpoint_open_file(&checkpoint->shards[checkpoint->count++], path, error);
        free(path);
    }
    return ok;
}

static bool open_files(Checkpoint *checkpoint, const char *folder, Error *error)
{
    const char *name = find_weights(folder);
    if (!name) {
        explain_no_weights(folder, error);
        return false;
    }
    if (strcmp(path_extension(name), "json") != 0)
        return open_shards(checkpoint, folder, &name, 1, error);
    checkpoint->index_path = text_format(error, "%s/%s", folder, name);
    if (!checkpoint->index_path) return false;
    ShardIndex *index = &checkpoint->index;
    return shard_index_read(index, checkpoint->index_path, error) &&
           open_shards(checkpoint, folder, index->files, index->count, error);
}

Checkpoint *checkpoint_open(const char *folder, Error *error)
{
    Checkpoint *checkpoint = allocate(1, sizeof *checkpoint, error);
    if (checkpoint && open_files(checkpoint, folder, error)) return checkpoint;
    checkpoint_close(checkpoint);
    return NULL;
}

void checkpoint_close(Checkpoint *checkpoint)
{
    if (!checkpoint) return;
    for (size_t i = 0; i < checkpoint->count; i++) safetensors_close(&checkpoint->shards[i]);
    free(checkpoint->shards);
    shard_index_free(&checkpoint->index);
    free(checkpoint->index_path);
    free(checkpoint);
}

/* The file that should hold the tensor; NULL if an index does not list it. */
static const SafetensorsFile *shard_of(const Checkpoint *checkpoint, const char *name)
{
    int at = checkpoint->index_path ? shard_index_find(&checkpoint->index, name) : 0;
    return at < 0 ? NULL : &checkpoint->shards[at];
}

bool checkpoint_has(const Checkpoint *checkpoint, const char *name)
{
    const SafetensorsFile *shard = shard_of(checkpoint, name);
    /* What an index promises counts as present, so that a shard that lacks it is an error. */
    return shard && (checkpoint->index_path || safetensors_find(shard, name));
}

const StoredTensor *checkpoint_require(const Checkpoint *checkpoint, const char *name, int rank,
                                       const int64_t *shape, Error *error)
{
    const SafetensorsFile *shard = shard_of(checkpoint, name);
    if (shard) return safetensors_require(shard, name, rank, shape, error);
    error_set(error, ASR_ERROR_FORMAT, "%s: tensor '%s' is missing, so the model is incomplete",
              checkpoint->index_path, name);
    return NULL;
}

bool checkpoint_verify(const Checkpoint *checkpoint, Error *error)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        if (!safetensors_verify(checkpoint->shards[i].path, error)) return false;
    }
    return true;
}

uint64_t checkpoint_identity(const Checkpoint *checkpoint)
{
    uint64_t identity = 0;
    for (size_t i = 0; i < checkpoint->count; i++) {
        identity = random_mix(identity, checkpoint->shards[i].map.identity);
    }
    return identity;
}

void checkpoint_release_pages(const Checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->count; i++) file_release_pages(&checkpoint->shards[i].map);
}
