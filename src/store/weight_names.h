/* The files that a folder's weights begin with, in the order in which they are looked for. */
#ifndef ASR_STORE_WEIGHT_NAMES_H
#define ASR_STORE_WEIGHT_NAMES_H

#include "store/shard_index.h"

typedef struct {
    const char *file;
    bool is_index, is_adapter;
} WeightName;

static const WeightName weight_names[] = {
    {.file = WEIGHTS_NAME},
    {.file = SHARD_INDEX_NAME, .is_index = true},
    {.file = TORCH_WEIGHTS_NAME},
    {.file = TORCH_SHARD_INDEX_NAME, .is_index = true},
    {.file = "adapter_model.safetensors", .is_adapter = true},
    {.file = "adapter_model.bin", .is_adapter = true},
};

#endif
