#include "store/safetensors_write.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { DATA_ALIGNMENT = 8 };

static size_t count_of(const NewTensor *tensor)
{
    size_t count = 1;
    for (int i = 0; i < tensor->rank; i++) count *= (size_t)tensor->shape[i];
    return count;
}

static bool is_finite(const NewTensor *tensor)
{
    size_t count = count_of(tensor);
    unsigned bad = 0;
    for (size_t i = 0; i < count; i++) bad |= !isfinite(tensor->values[i]);
    return !bad;
}

static json_t *describe(const NewTensor *tensor, json_int_t *offset)
{
    json_t *shape = json_array();
    for (int i = 0; i < tensor->rank; i++) {
        if (json_array_append_new(shape, json_integer(tensor->shape[i])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    json_int_t begin = *offset;
    *offset += (json_int_t)(count_of(tensor) * sizeof(float));
    return json_pack("{ss so s[II]}", "dtype", "F32", "shape", shape, "data_offsets", begin,
                     *offset);
}

static char *make_header(const NewTensor *tensors, size_t count, json_t *metadata)
{
    json_t *header = json_pack("{sO}", "__metadata__", metadata);
    json_int_t offset = 0;
    bool ok = header;
    for (size_t i = 0; ok && i < count; i++) {
        ok = json_object_set_new(header, tensors[i].name, describe(&tensors[i], &offset)) == 0;
    }
    char *text = ok ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

bool safetensors_write(const char *path, const NewTensor *tensors, size_t count, json_t *metadata,
                       Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_finite(&tensors[i])) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s: not written, since %s holds NaN or infinity",
                        path, tensors[i].name);
        }
    }
    char *header = make_header(tensors, count, metadata);
    if (!header) return FAIL_MEMORY(error);
    NewFile file;
    bool ok = new_file_open(&file, path, error);
    if (ok) {
        uint64_t size = (strlen(header) + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT;
        fwrite(&size, sizeof size, 1, file.stream);
        fprintf(file.stream, "%-*s", (int)size, header);
        for (size_t i = 0; i < count; i++) {
            fwrite(tensors[i].values, sizeof(float), count_of(&tensors[i]), file.stream);
        }
        ok = new_file_commit(&file, error);
    }
    free(header);
    return ok;
}

bool safetensors_write_model(const char *path, const NewTensor *tensors, size_t count, Error *error)
{
    json_t *metadata = json_pack("{ss}", "format", "pt");
    bool ok = safetensors_write(path, tensors, count, metadata, error);
    json_decref(metadata);
    return ok;
}
