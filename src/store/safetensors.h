/* One safetensors file, mapped into memory unless addresses are limited. Read-only once open, so
 * threads may share it. */
#ifndef ASR_STORE_SAFETENSORS_H
#define ASR_STORE_SAFETENSORS_H

#include "base/element.h"
#include "base/file.h"
#include "base/json.h"

/* Lasts until its file is closed. */
typedef struct {
    const char *name;
    ElementType type;
    int rank;
    int64_t shape[MAX_RANK]; /* the first MAX_RANK dimensions, if there are more */
    size_t count;
    const void *data;          /* unaligned */
    bool strided;              /* unless its elements lie in order, with no gaps */
    int64_t strides[MAX_RANK]; /* in elements, if so */
    FILE *stream;              /* in place of `data` if the file is not mapped, with the next */
    uint64_t offset;
} StoredTensor;

typedef struct {
    char *path;
    MappedFile map;
    FILE *stream; /* if only its start is mapped */
    json_t *header;
    StoredTensor *tensors; /* sorted by name */
    size_t count;
} SafetensorsFile;

/* Checks the whole header and reads no data. A failure leaves nothing to close. */
bool safetensors_open(SafetensorsFile *file, const char *path, Error *error);

/* The same for another format. `parse` gives a mapped file its header and its tensors. */
bool safetensors_open_as(SafetensorsFile *file, const char *path,
                         bool (*parse)(SafetensorsFile *, Error *), Error *error);

/* Does nothing to a zeroed file. */
void safetensors_close(SafetensorsFile *file);

/* NULL if it is absent. */
const StoredTensor *safetensors_find(const SafetensorsFile *file, const char *name);

/* Fails unless the tensor is present, is F32, F16 or BF16, and has that shape. */
const StoredTensor *safetensors_require(const SafetensorsFile *file, const char *name, int rank,
                                        const int64_t *shape, Error *error);

/* Converts `count` elements, from element `first` on, of an F32, F16 or BF16 tensor. False if any
 * is NaN or infinite. */
bool stored_tensor_read(const StoredTensor *tensor, size_t first, size_t count, float *out);

#endif
