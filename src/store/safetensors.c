#include "store/safetensors.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

enum { LENGTH_BYTES = 8 };

typedef struct {
    const char *name;
    unsigned width; /* in bytes */
    ElementType type;
} Dtype;

static const Dtype dtypes[] = {
    {"F32", 4, ELEMENT_F32},       {"F16", 2, ELEMENT_F16},       {"BF16", 2, ELEMENT_BF16},
    {"F64", 8, ELEMENT_OTHER},     {"C64", 8, ELEMENT_OTHER},     {"BOOL", 1, ELEMENT_OTHER},
    {"I8", 1, ELEMENT_OTHER},      {"I16", 2, ELEMENT_OTHER},     {"I32", 4, ELEMENT_OTHER},
    {"I64", 8, ELEMENT_OTHER},     {"U8", 1, ELEMENT_OTHER},      {"U16", 2, ELEMENT_OTHER},
    {"U32", 4, ELEMENT_OTHER},     {"U64", 8, ELEMENT_OTHER},     {"F8_E4M3", 1, ELEMENT_OTHER},
    {"F8_E5M2", 1, ELEMENT_OTHER}, {"F8_E8M0", 1, ELEMENT_OTHER},
};

/* The bytes of one tensor, counted from the end of the header. */
typedef struct {
    uint64_t begin, end;
    const char *name;
} Extent;

/* The format gains types from time to time. One that is unknown here has width 0. */
static Dtype dtype_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (strcmp(dtypes[i].name, name) == 0) return dtypes[i];
    }
    return (Dtype){name, 0, ELEMENT_OTHER};
}

/* -1 unless that item of the array is a whole number from 0 up. */
static int64_t natural_at(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);
    return json_is_integer(value) && json_integer_value(value) >= 0 ? json_integer_value(value)
                                                                    : -1;
}

static bool parse_shape(const json_t *shape, StoredTensor *tensor, Error *error)
{
    if (!json_is_array(shape)) return FAIL(error, ASR_ERROR_FORMAT, "it has no shape");
    tensor->rank = (int)json_array_size(shape);
    tensor->count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        int64_t length = natural_at(shape, (size_t)i);
        if (length < 0 || __builtin_mul_overflow(tensor->count, length, &tensor->count)) {
            return FAIL(error, ASR_ERROR_FORMAT, "its shape is impossible");
        }
        if (i < MAX_RANK) tensor->shape[i] = length;
    }
    return true;
}

static bool parse_entry(const json_t *entry, StoredTensor *tensor, Extent *extent, Error *error)
{
    const char *dtype_name = json_string_value(json_object_get(entry, "dtype"));
    if (!dtype_name) return FAIL(error, ASR_ERROR_FORMAT, "it has no dtype");
    if (!parse_shape(json_object_get(entry, "shape"), tensor, error)) return false;
    const json_t *offsets = json_object_get(entry, "data_offsets");
    int64_t begin = natural_at(offsets, 0), end = natural_at(offsets, 1);
    if (json_array_size(offsets) != 2 || begin < 0 || end < begin) {
        return FAIL(error, ASR_ERROR_FORMAT, "its data_offsets are impossible");
    }
    Dtype dtype = dtype_named(dtype_name);
    int64_t size = 0;
    if (dtype.width &&
        (__builtin_mul_overflow(tensor->count, dtype.width, &size) || size != end - begin)) {
        return FAIL(error, ASR_ERROR_FORMAT, "it has %" PRId64 " bytes for %zu %s elements",
                    end - begin, tensor->count, dtype.name);
    }
    tensor->type = dtype.type;
    *extent = (Extent){(uint64_t)begin, (uint64_t)end, tensor->name};
    return true;
}

static bool check_metadata(json_t *metadata, Error *error)
{
    bool ok = json_is_object(metadata) || json_is_null(metadata);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(metadata, key, value) ok = ok && json_is_string(value);
    return ok || FAIL(error, ASR_ERROR_FORMAT, "__metadata__ is not a map of strings");
}

static int compare_extents(const void *a, const void *b)
{
    const Extent *x = a, *y = b;
    if (x->begin != y->begin) return x->begin < y->begin ? -1 : 1;
    return (x->end > y->end) - (x->end < y->end);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const StoredTensor *)a)->name, ((const StoredTensor *)b)->name);
}

static bool check_tiling(Extent *extents, size_t count, uint64_t size, Error *error)
{
    qsort(extents, count, sizeof *extents, compare_extents);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (extents[i].begin != end) {
            return FAIL(error, ASR_ERROR_FORMAT, "tensor '%.200s' %s", extents[i].name,
                        extents[i].begin < end ? "overlaps another" : "follows a gap");
        }
        end = extents[i].end;
    }
    if (end > size) {
        size_t first = 0;
        while (extents[first].end <= size) first++;
        return FAIL(error, ASR_ERROR_FORMAT,
                    "cut short in tensor '%.200s', with %" PRIu64 " bytes missing",
                    extents[first].name, end - size);
    }
    return end == size ||
           FAIL(error, ASR_ERROR_FORMAT, "%" PRIu64 " bytes follow the last tensor", size - end);
}

static bool parse_tensors(SafetensorsFile *file, size_t data_start, Extent *extents, Error *error)
{
    size_t data_size = file->map.size + file->map.unmapped - data_start;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(file->header, name, entry)
    {
        if (strcmp(name, "__metadata__") == 0) {
            if (!check_metadata(entry, error)) return false;
            continue;
        }
        StoredTensor *tensor = &file->tensors[file->count];
        Extent *extent = &extents[file->count++];
        tensor->name = name;
        if (!parse_entry(entry, tensor, extent, error)) {
            error_prefix(error, "tensor '%.200s'", name);
            return false;
        }
        tensor->stream = file->stream;
        tensor->offset = data_start + extent->begin;
        if (extent->end <= data_size && !file->stream)
            tensor->data = file->map.data + tensor->offset;
    }
    return check_tiling(extents, file->count, data_size, error);
}

static bool parse_header(SafetensorsFile *file, Error *error)
{
    const MappedFile *map = &file->map;
    if (map->size <= LENGTH_BYTES) {
        return FAIL(error, ASR_ERROR_FORMAT, "cut short at %zu bytes", map->size);
    }
    const char *text = (const char *)map->data + LENGTH_BYTES;
    uint64_t length = 0;
    memcpy(&length, map->data, sizeof length);
    if (*text != '{') return FAIL(error, ASR_ERROR_FORMAT, "not a safetensors file");
    if (length > JSON_MAX_BYTES) {
        return FAIL(error, ASR_ERROR_FORMAT, "its header is larger than the limit of %zu bytes",
                    JSON_MAX_BYTES);
    }
    if (length > map->size - LENGTH_BYTES) {
        return FAIL(error, ASR_ERROR_FORMAT, "cut short in its header");
    }
    file->header = json_parse_object(text, length, "header", error);
    if (!file->header) return false;
    size_t count = json_object_size(file->header);
    file->tensors = allocate(count, sizeof *file->tensors, error);
    Extent *extents = allocate(count, sizeof *extents, error);
    bool ok =
        file->tensors && extents && parse_tensors(file, LENGTH_BYTES + length, extents, error);
    free(extents);
    return ok;
}

static bool parse_file(SafetensorsFile *file, bool (*parse)(SafetensorsFile *, Error *),
                       Error *error)
{
    static const char pointer[] = "version https://git-lfs";
    if (file->map.size >= strlen(pointer) &&
        memcmp(file->map.data, pointer, strlen(pointer)) == 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: a git-lfs pointer, not the weights; run 'git lfs pull' in its folder",
                    file->path);
    }
    if (parse(file, error)) {
        qsort(file->tensors, file->count, sizeof *file->tensors, compare_names);
        return true;
    }
    Error cause = *error;
    return cause.status == ASR_ERROR_FORMAT &&
           FAIL(error, cause.status, "%s: %s; delete the file and fetch it again", file->path,
                cause.message);
}

/* Under a limit on addresses only the header is mapped, since a model's file is several times the
 * size of its packed weights. */
static bool map_header(SafetensorsFile *file, Error *error)
{
    enum { USUAL_HEADER_BYTES = 1 << 16 };
    uint64_t length = 0;
    if (!file_map_start(file->path, USUAL_HEADER_BYTES, &file->map, error)) return false;
    if (!file->map.unmapped) return true;
    memcpy(&length, file->map.data, sizeof length);
    if (length > USUAL_HEADER_BYTES - LENGTH_BYTES && length <= JSON_MAX_BYTES) {
        file_unmap(&file->map);
        if (!file_map_start(file->path, LENGTH_BYTES + length, &file->map, error)) return false;
    }
    file->stream = fopen(file->path, "re");
    return file->stream || FAIL_ERRNO(error, file->path, "open");
}

bool safetensors_open(SafetensorsFile *file, const char *path, Error *error)
{
    if (pages_limit() == SIZE_MAX) return safetensors_open_as(file, path, parse_header, error);
    *file = (SafetensorsFile){.path = text_format(error, "%s", path)};
    if (file->path && map_header(file, error) && parse_file(file, parse_header, error)) return true;
    safetensors_close(file);
    return false;
}

bool safetensors_open_as(SafetensorsFile *file, const char *path,
                         bool (*parse)(SafetensorsFile *, Error *), Error *error)
{
    *file = (SafetensorsFile){.path = text_format(error, "%s", path)};
    if (file->path && file_map(path, &file->map, error) && parse_file(file, parse, error))
        return true;
    safetensors_close(file);
    return false;
}

void safetensors_close(SafetensorsFile *file)
{
    free(file->path);
    file_unmap(&file->map);
    if (file->stream) fclose(file->stream);
    json_decref(file->header);
    free(file->tensors);
    *file = (SafetensorsFile){0};
}

const StoredTensor *safetensors_find(const SafetensorsFile *file, const char *name)
{
    return bsearch(&(StoredTensor){.name = name}, file->tensors, file->count, sizeof *file->tensors,
                   compare_names);
}

static const char *describe_shape(Buffer *text, int rank, const int64_t *shape)
{
    for (int i = 0; i < rank && i < MAX_RANK; i++) {
        buffer_printf(text, "%s%" PRId64, i ? ", " : "", shape[i]);
    }
    if (rank > MAX_RANK) buffer_append_text(text, ", ...");
    return buffer_text(text);
}

static bool check_shape(const StoredTensor *tensor, int rank, const int64_t *shape, Error *error)
{
    bool same = tensor->rank == rank;
    for (int i = 0; same && i < rank; i++) same = tensor->shape[i] == shape[i];
    if (same) return true;
    Buffer found = {0}, wanted = {0};
    error_set(error, ASR_ERROR_FORMAT, "tensor '%s' has shape [%s], but the model needs [%s]",
              tensor->name, describe_shape(&found, tensor->rank, tensor->shape),
              describe_shape(&wanted, rank, shape));
    buffer_free(&found);
    buffer_free(&wanted);
    return false;
}

const StoredTensor *safetensors_require(const SafetensorsFile *file, const char *name, int rank,
                                        const int64_t *shape, Error *error)
{
    assert(rank <= MAX_RANK);
    const StoredTensor *tensor = safetensors_find(file, name);
    if (!tensor) {
        error_set(error, ASR_ERROR_FORMAT, "tensor '%s' is missing, so the model is incomplete",
                  name);
    } else if (tensor->type == ELEMENT_OTHER) {
        const json_t *dtype = json_object_get(json_object_get(file->header, name), "dtype");
        error_set(error, ASR_ERROR_FORMAT, "tensor '%s' is %.40s; save it as F32, F16 or BF16",
                  name, json_string_value(dtype));
    } else if (check_shape(tensor, rank, shape, error)) {
        return tensor;
    }
    error_prefix(error, "%s", file->path);
    return NULL;
}
