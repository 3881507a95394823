#include "tests/support/checkpoints.h"

#include <limits.h>

typedef struct {
    json_t *header;
    Buffer data;
} Shard;

static void add_tensor(Shard *shard, const StoredTensor *tensor, const float *values,
                       Variant variant)
{
    size_t begin = shard->data.size;
    bool halves = variant.type == ELEMENT_BF16;
    for (size_t i = 0; i < tensor->count; i++) {
        uint16_t parts[2];
        memcpy(parts, &values[i], sizeof parts);
        if (variant.coarse) parts[0] = 0;
        buffer_append(&shard->data, &parts[halves], halves ? 2 : 4);
    }
    json_t *shape = json_array();
    for (int i = 0; i < tensor->rank; i++)
        json_array_append_new(shape, json_integer(tensor->shape[i]));
    json_object_set_new(shard->header, tensor->name,
                        json_pack("{ss so s[II]}", "dtype", halves ? "BF16" : "F32", "shape", shape,
                                  "data_offsets", (json_int_t)begin, (json_int_t)shard->data.size));
}

static bool is_named(const StoredTensor *tensor, const char *name)
{
    return name && strcmp(tensor->name, name) == 0;
}

static void copy_tensor(Shard *shard, const StoredTensor *stored, Variant variant)
{
    StoredTensor copy = *stored;
    if (variant.wide_stem && is_named(stored, "model.encoder.conv1.weight")) {
        copy.shape[1] = 128;
        copy.count = stored->count / 80 * 128;
    }
    size_t rows = stored->shape[0], cols = stored->count / rows;
    float *values = calloc(copy.count + 2 * cols, sizeof *values);
    bool embedding = is_named(stored, "model.decoder.embed_tokens.weight");
    for (size_t r = 0; r < rows; r++)
        stored_tensor_read(stored, r * cols, cols, values + r * (copy.count / rows));
    if (is_named(stored, variant.altered)) values[0] = variant.value;
    for (int i = 0; embedding && variant.copied[0] && i < 2; i++, copy.shape[0]++) {
        for (size_t c = 0; c < cols; c++)
            values[copy.count++] = 1.25F * values[variant.copied[i] * cols + c];
    }
    if (variant.bare) copy.name += strlen("model.");
    if (!embedding || !variant.only_output) add_tensor(shard, &copy, values, variant);
    if (embedding && (variant.own_output || variant.same_output || variant.only_output)) {
        for (size_t i = 0; variant.own_output && i < copy.count; i++) values[i] = -values[i];
        copy.name = "proj_out.weight";
        add_tensor(shard, &copy, values, variant);
    }
    free(values);
}

/* Lasts until the next call. */
static const char *path_in(const char *folder, const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* Frees the shard, after listing its tensors in `map`. */
static void write_shard(Shard *shard, const char *folder, const char *name, json_t *map)
{
    for (void *at = json_object_iter(shard->header); at;
         at = json_object_iter_next(shard->header, at)) {
        json_object_set_new(map, json_object_iter_key(at), json_string(name));
    }
    char *header = json_dumps(shard->header, 0);
    uint64_t size = strlen(header);
    Buffer file = {0};
    buffer_append(&file, &size, sizeof size);
    buffer_append_text(&file, header);
    buffer_append(&file, shard->data.data, shard->data.size);
    Error error;
    assert_ok(file_write(path_in(folder, name), file.data, file.size, &error), error);
    free(header);
    buffer_free(&file);
    buffer_free(&shard->data);
    json_decref(shard->header);
}

const char *write_variant(const char *name, Variant variant)
{
    const char *folder = scratch_path(name);
    const char *copied[] = {"config.json", "generation_config.json", "tokenizer.json"};
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        const char *text = read_text(path_in(RANDOM_MODEL, copied[i]));
        scratch_text(path_in(name, copied[i]), text);
    }
    Error error;
    SafetensorsFile source;
    assert_ok(safetensors_open(&source, RANDOM_MODEL "/model.safetensors", &error), error);
    Shard shards[] = {{.header = json_object()},
                      {.header = variant.sharded ? json_object() : NULL}};
    for (size_t i = 0; i < source.count; i++) {
        if (!is_named(&source.tensors[i], variant.left_out))
            copy_tensor(&shards[variant.sharded && i % 2], &source.tensors[i], variant);
    }
    safetensors_close(&source);

    json_t *map = json_object(), *index = json_pack("{so}", "weight_map", map);
    write_shard(&shards[0], folder, variant.sharded ? "one.safetensors" : "model.safetensors", map);
    if (variant.sharded) {
        write_shard(&shards[1], folder, "two.safetensors", map);
        assert_false(json_dump_file(index, path_in(folder, "model.safetensors.index.json"), 0));
    }
    json_decref(index);
    return folder;
}

void set_json(const char *folder, const char *file, const char *key, const char *value)
{
    Error error;
    json_t *object = json_read_object(path_in(folder, file), &error);
    assert_ok(object, error);
    assert_false(value ? json_object_set_new(object, key, json_loads(value, JSON_DECODE_ANY, NULL))
                       : json_object_del(object, key));
    assert_false(json_dump_file(object, path_in(folder, file), 0));
    json_decref(object);
}
