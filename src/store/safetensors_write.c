#include "store/safetensors_write.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"

enum { DATA_ALIGNMENT = 8, HASH_DIGITS = 16 };

/* The header begins so, and the hash that follows is of all the bytes after itself. */
#define HASH_KEY "xxh3"
#define BEFORE_HASH "{\"__metadata__\":{\"" HASH_KEY "\":\""
enum { HASH_AT = sizeof BEFORE_HASH - 1, HASHED_FROM = HASH_AT + HASH_DIGITS };

static void print_hash(const XXH3_state_t *state, char *digits)
{
    char text[HASH_DIGITS + 1];
    snprintf(text, sizeof text, "%016" PRIx64, (uint64_t)XXH3_64bits_digest(state));
    memcpy(digits, text, HASH_DIGITS);
}

static size_t count_of(const NewTensor *tensor)
{
    size_t count = 1;
    for (int i = 0; i < tensor->rank; i++) count *= (size_t)tensor->shape[i];
    return count;
}

static bool is_finite(const float *values, size_t count)
{
    unsigned bad = 0;
    for (size_t i = 0; i < count; i++) bad |= !isfinite(values[i]);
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
    json_t *header = json_pack("{s{ss}}", "__metadata__", HASH_KEY, "0000000000000000");
    json_int_t offset = 0;
    bool ok = json_object_update_missing(json_object_get(header, "__metadata__"), metadata) == 0;
    for (size_t i = 0; ok && i < count; i++) {
        ok = json_object_set_new(header, tensors[i].name, describe(&tensors[i], &offset)) == 0;
    }
    char *text = ok ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

static bool write_values(FILE *stream, XXH3_state_t *state, const NewTensor *tensor,
                         const char *path, Error *error)
{
    size_t count = count_of(tensor);
    float *made = tensor->values ? NULL : allocate(count, sizeof *made, error);
    const float *values = tensor->values ? tensor->values : made;
    bool ok = values && (!made || tensor->make(tensor, made, error)) &&
              (is_finite(values, count) ||
               FAIL(error, ASR_ERROR_FORMAT, "%s: not written, since %s holds NaN or infinity",
                    path, tensor->name));
    if (ok) {
        XXH3_64bits_update(state, values, count * sizeof *values);
        fwrite(values, sizeof *values, count, stream);
    }
    free(made);
    return ok;
}

/* The hash is known only at the end, and is then put in its place. */
static bool write_content(FILE *stream, char *header, const NewTensor *tensors, size_t count,
                          const char *path, Error *error)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state) return FAIL_MEMORY(error);
    uint64_t size = strlen(header);
    XXH3_64bits_reset(state);
    XXH3_64bits_update(state, header + HASHED_FROM, size - HASHED_FROM);
    fwrite(&size, sizeof size, 1, stream);
    fputs(header, stream);
    bool ok = true;
    for (size_t i = 0; ok && !ferror(stream) && i < count; i++)
        ok = write_values(stream, state, &tensors[i], path, error);
    print_hash(state, header + HASH_AT);
    XXH3_freeState(state);
    if (!ok || ferror(stream)) return ok; /* which committing reports */
    if (fseek(stream, sizeof size + HASH_AT, SEEK_SET) != 0)
        return FAIL_ERRNO(error, path, "write");
    fwrite(header + HASH_AT, 1, HASH_DIGITS, stream);
    return true;
}

bool safetensors_write(const char *path, const NewTensor *tensors, size_t count, json_t *metadata,
                       Error *error)
{
    char *bare = make_header(tensors, count, metadata);
    if (!bare) return FAIL_MEMORY(error);
    size_t size = (strlen(bare) + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT;
    char *header = text_format(error, "%-*s", (int)size, bare);
    free(bare);
    NewFile file;
    bool ok = header && new_file_open(&file, path, error);
    if (ok && write_content(file.stream, header, tensors, count, path, error)) {
        ok = new_file_commit(&file, error);
    } else if (ok) {
        new_file_discard(&file);
        ok = false;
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

/* Reads the rest of the stream. */
static bool check_hash(FILE *stream, const char *digits, const char *path, Error *error)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state) return FAIL_MEMORY(error);
    XXH3_64bits_reset(state);
    char block[1 << 16], found[HASH_DIGITS];
    while (!feof(stream) && !ferror(stream))
        XXH3_64bits_update(state, block, fread(block, 1, sizeof block, stream));
    print_hash(state, found);
    XXH3_freeState(state);
    if (ferror(stream)) return FAIL_ERRNO(error, path, "read");
    return memcmp(found, digits, HASH_DIGITS) == 0 ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: damaged, since it no longer matches its hash; restore it from a copy, or "
                "train again with another --out",
                path);
}

bool safetensors_verify(const char *path, Error *error)
{
    FILE *stream = fopen(path, "re");
    if (!stream) return FAIL_ERRNO(error, path, "open");
    char start[sizeof(uint64_t) + HASHED_FROM];
    const char *header = start + sizeof(uint64_t);
    bool has_hash =
        fread(start, sizeof start, 1, stream) == 1 && memcmp(header, BEFORE_HASH, HASH_AT) == 0;
    bool ok = !has_hash || check_hash(stream, header + HASH_AT, path, error);
    fclose(stream);
    return ok;
}
