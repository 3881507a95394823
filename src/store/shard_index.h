/* The index of a sharded checkpoint, which says which file holds each tensor. */
#ifndef ASR_STORE_SHARD_INDEX_H
#define ASR_STORE_SHARD_INDEX_H

#include "base/json.h"

#define WEIGHTS_NAME "model.safetensors"
#define SHARD_INDEX_NAME "model.safetensors.index.json"
#define TORCH_WEIGHTS_NAME "pytorch_model.bin"
#define TORCH_SHARD_INDEX_NAME "pytorch_model.bin.index.json"
#define MAX_SHARDS 1024

typedef struct {
    json_t *weight_map; /* from tensor names to file names */
    const char **files; /* sorted and distinct; all are plain names, with no folder part */
    size_t count;
} ShardIndex;

/* Call shard_index_free even if it fails. */
bool shard_index_read(ShardIndex *index, const char *path, Error *error);
void shard_index_free(ShardIndex *index);

/* The place in `files` of the file that holds the tensor, or -1. */
int shard_index_find(const ShardIndex *index, const char *tensor);

#endif
