/* Writes a safetensors file of floats, with a hash in its metadata, and checks that later. */
#ifndef ASR_STORE_SAFETENSORS_WRITE_H
#define ASR_STORE_SAFETENSORS_WRITE_H

#include "base/json.h"

typedef struct NewTensor {
    char name[128];
    int rank;
    const int64_t *shape;
    const float *values;
    /* If there are none, this makes them when their turn comes, from the last two. */
    bool (*make)(const struct NewTensor *tensor, float *values, Error *error);
    const void *user, *item;
} NewTensor;

/* Stores the tensors in this order. `metadata` is an object of strings. Refuses NaN and infinity,
 * and on any failure leaves what was at `path`. */
bool safetensors_write(const char *path, const NewTensor *tensors, size_t count, json_t *metadata,
                       Error *error);

/* The same, with the metadata that transformers looks for. */
bool safetensors_write_model(const char *path, const NewTensor *tensors, size_t count,
                             Error *error);

/* Fails if the file has changed since it was written here. One with no hash passes. */
bool safetensors_verify(const char *path, Error *error);

#endif
