#include "store/torch_file.h"

#include <stdlib.h>
#include <string.h>

#include "store/pickle.h"
#include "store/zip_records.h"

/* The arguments for "%.*s". */
#define QUOTED(string) (string).size < 120 ? (int)(string).size : 120, (string).text

typedef struct {
    const char *name, *dtype;
    int width;
    ElementType type;
} StorageClass;

static const StorageClass classes[] = {
    {"FloatStorage", "F32", 4, ELEMENT_F32},      {"HalfStorage", "F16", 2, ELEMENT_F16},
    {"BFloat16Storage", "BF16", 2, ELEMENT_BF16}, {"DoubleStorage", "F64", 8, ELEMENT_OTHER},
    {"LongStorage", "I64", 8, ELEMENT_OTHER},     {"IntStorage", "I32", 4, ELEMENT_OTHER},
    {"ShortStorage", "I16", 2, ELEMENT_OTHER},    {"CharStorage", "I8", 1, ELEMENT_OTHER},
    {"ByteStorage", "U8", 1, ELEMENT_OTHER},      {"BoolStorage", "BOOL", 1, ELEMENT_OTHER},
};

typedef struct {
    SafetensorsFile *file;
    Pickle pickle;
    json_t *storages; /* from each one's key to its [offset in the file, size] */
} Archive;

/* A persistent id is ("storage", class, key, device, count). */
static const StorageClass *class_of(const PickleValue *id)
{
    const PickleValue *global = pickle_item(id, 1, PICKLE_GLOBAL);
    for (size_t i = 0; global && i < COUNT_OF(classes); i++) {
        if (pickle_spells(global->text, classes[i].name)) return &classes[i];
    }
    return NULL;
}

/* False unless it is a string that may be a key. */
static bool copy_name(const PickleValue *string, char name[TORCH_MAX_NAME + 1])
{
    if (!string || string->kind != PICKLE_STRING || string->text.size > TORCH_MAX_NAME)
        return false;
    memcpy(name, string->text.text, string->text.size);
    name[string->text.size] = '\0';
    return strlen(name) == string->text.size;
}

static bool add_storage(Archive *archive, const char *key, const uint8_t *bytes, size_t size,
                        Error *error)
{
    json_t *place =
        json_pack("[II]", (json_int_t)(bytes - archive->file->map.data), (json_int_t)size);
    return json_object_set_new_nocheck(archive->storages, key, place) == 0 || FAIL_MEMORY(error);
}

/* ---- The two containers ---- */

/* Records lie in one folder, which is named after the file as it was first saved. */
static bool visit_record(void *user, const char *path, const uint8_t *bytes, size_t size,
                         Error *error)
{
    Archive *archive = user;
    const char *name = path + strcspn(path, "/");
    if (strncmp(name, "/data/", strlen("/data/")) == 0)
        return add_storage(archive, name + strlen("/data/"), bytes, size, error);
    if (strcmp(name, "/byteorder") == 0 &&
        !pickle_spells((PickleText){(const char *)bytes, size}, "little"))
        return FAIL(error, ASR_ERROR_FORMAT, "its numbers are not little-endian");
    return strcmp(name, "/data.pkl") != 0 || archive->pickle.root ||
           pickle_read(&archive->pickle, bytes, size, error);
}

static bool read_zip(Archive *archive, Error *error)
{
    return zip_records_visit(&archive->file->map, visit_record, archive, error) &&
           (archive->pickle.root ||
            FAIL(error, ASR_ERROR_FORMAT, "a zip archive, but not one from torch.save"));
}

/* Each storage is its count and its elements, whose width only the tensors tell. */
static bool list_storages(Archive *archive, const PickleValue *keys, size_t at, Error *error)
{
    const MappedFile *map = &archive->file->map;
    char key[TORCH_MAX_NAME + 1];
    json_t *widths = json_object();
    bool ok = true;
    for (const PickleValue *value = archive->pickle.newest; ok && value; value = value->older) {
        const StorageClass *class = class_of(value->argument);
        if (value->kind == PICKLE_PERSISTENT && class &&
            copy_name(pickle_item(value->argument, 2, PICKLE_STRING), key))
            ok = json_object_set_new_nocheck(widths, key, json_integer(class->width)) == 0 ||
                 FAIL_MEMORY(error);
    }
    for (size_t i = 0; ok && i < keys->count; i++) {
        uint64_t width = 0, count = UINT64_MAX;
        if (copy_name(keys->items[i], key))
            width = (uint64_t)json_integer_value(json_object_get(widths, key));
        if (map->size - at >= sizeof count) {
            memcpy(&count, map->data + at, sizeof count);
            at += sizeof count;
        }
        ok = width && count <= (map->size - at) / width
                 ? add_storage(archive, key, map->data + at, count * width, error)
                 : FAIL(error, ASR_ERROR_FORMAT, "storage %zu is damaged or cut short", i + 1);
        at += count * width;
    }
    json_decref(widths);
    return ok;
}

/* A magic number, a version, facts about the machine, the state dict, and its storages' keys. */
static bool read_legacy(Archive *archive, Error *error)
{
    enum { PICKLES = 5, STATE = 3 };
    const MappedFile *map = &archive->file->map;
    Pickle other = {0};
    size_t at = 0;
    bool ok = true;
    for (int i = 0; ok && i < PICKLES; i++) {
        Pickle *pickle = i == STATE ? &archive->pickle : &other;
        pickle_free(pickle);
        ok = pickle_read(pickle, map->data + at, map->size - at, error);
        at += pickle->size;
    }
    ok = ok && list_storages(archive, other.root, at, error);
    pickle_free(&other);
    return ok;
}

static bool read_container(Archive *archive, Error *error)
{
    static const char legacy_magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    const MappedFile *map = &archive->file->map;
    enum { HEAD = 32 };
    if (map->size >= HEAD && memcmp(map->data, "PK\3\4", 4) == 0) return read_zip(archive, error);
    if (map->size >= HEAD && memmem(map->data, HEAD, legacy_magic, strlen(legacy_magic)))
        return read_legacy(archive, error);
    return FAIL(error, ASR_ERROR_FORMAT, "not a file from torch.save");
}

/* ---- Tensors ---- */

/* No call is made, but one that is not understood might have changed the weights. */
static bool check_globals(const Pickle *pickle, Error *error)
{
    static const char *const modules[] = {"collections",   "torch",         "torch._utils",
                                          "torch._tensor", "torch.storage", "torch.nn.parameter"};
    for (const PickleValue *value = pickle->newest; value; value = value->older) {
        bool known = value->kind != PICKLE_GLOBAL;
        for (size_t i = 0; !known && i < COUNT_OF(modules); i++)
            known = pickle_spells(value->module, modules[i]);
        if (!known) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "its pickle names the Python object %.*s.%.*s, so it is not plain weights",
                        QUOTED(value->module), QUOTED(value->text));
        }
    }
    return true;
}

static bool names(const PickleValue *global, const char *name)
{
    return global && global->kind == PICKLE_GLOBAL && pickle_spells(global->text, name);
}

/* The arguments that rebuild a tensor: storage, offset, shape and strides. NULL for anything else.
 * A Parameter, and a tensor with attributes, wrap that call in another. */
static const PickleValue *tensor_arguments(const PickleValue *value)
{
    if (names(value->function, "_rebuild_parameter") ||
        names(value->function, "_rebuild_parameter_with_state"))
        value = pickle_item(value->argument, 0, PICKLE_CALL);
    if (!value) return NULL;
    const PickleValue *function = value->function, *arguments = value->argument;
    if (names(function, "_rebuild_from_type_v2")) {
        function = pickle_item(arguments, 0, PICKLE_GLOBAL);
        arguments = pickle_item(arguments, 2, PICKLE_SEQUENCE);
    }
    return names(function, "_rebuild_tensor_v2") || names(function, "_rebuild_tensor_v3")
               ? arguments
               : NULL;
}

static int64_t natural_at(const PickleValue *sequence, size_t index)
{
    const PickleValue *number = pickle_item(sequence, index, PICKLE_INTEGER);
    return number && number->integer >= 0 ? number->integer : -1;
}

/* `extent` counts the elements from the tensor's first to its last. */
static bool read_layout(const PickleValue *shape, const PickleValue *strides, StoredTensor *tensor,
                        int64_t *extent)
{
    if (!shape || !strides || shape->count != strides->count || shape->count > MAX_RANK)
        return false;
    tensor->rank = (int)shape->count;
    int64_t count = *extent = 1;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        int64_t length = natural_at(shape, (size_t)i), stride = natural_at(strides, (size_t)i);
        int64_t span = 0;
        tensor->strided |= length > 1 && stride != count;
        if (length < 0 || stride < 0 || __builtin_mul_overflow(count, length, &count) ||
            __builtin_mul_overflow(length ? length - 1 : 0, stride, &span) ||
            __builtin_add_overflow(*extent, span, extent))
            return false;
        tensor->shape[i] = length;
        tensor->strides[i] = stride;
    }
    tensor->count = (size_t)count;
    if (!count) *extent = 0;
    return true;
}

static bool locate_tensor(const Archive *archive, const PickleValue *arguments,
                          const PickleValue *id, int width, StoredTensor *tensor, Error *error)
{
    int64_t offset = natural_at(arguments, 1), extent = 0;
    if (offset < 0 || !read_layout(pickle_item(arguments, 2, PICKLE_SEQUENCE),
                                   pickle_item(arguments, 3, PICKLE_SEQUENCE), tensor, &extent))
        return FAIL(error, ASR_ERROR_FORMAT, "its shape is impossible");
    char key[TORCH_MAX_NAME + 1];
    const json_t *place = copy_name(pickle_item(id, 2, PICKLE_STRING), key)
                              ? json_object_get(archive->storages, key)
                              : NULL;
    if (!place) return FAIL(error, ASR_ERROR_FORMAT, "its storage is missing");
    int64_t held = json_integer_value(json_array_get(place, 1)) / width;
    if (offset > held || extent > held - offset)
        return FAIL(error, ASR_ERROR_FORMAT, "it reaches beyond its storage");
    tensor->data =
        archive->file->map.data + json_integer_value(json_array_get(place, 0)) + offset * width;
    return true;
}

/* The header owns the name, and gives the dtype to messages. */
static bool add_tensor(Archive *archive, const PickleValue *key, const PickleValue *arguments,
                       Error *error)
{
    SafetensorsFile *file = archive->file;
    char name[TORCH_MAX_NAME + 1];
    if (!copy_name(key, name) || json_object_get(file->header, name))
        return FAIL(error, ASR_ERROR_FORMAT,
                    "a tensor's name is repeated, or is not text of at "
                    "most %d bytes",
                    TORCH_MAX_NAME);
    const PickleValue *storage = pickle_item(arguments, 0, PICKLE_PERSISTENT),
                      *shape = pickle_item(arguments, 2, PICKLE_SEQUENCE);
    const StorageClass *class = storage ? class_of(storage->argument) : NULL;
    if (shape && shape->count > MAX_RANK) class = NULL;
    json_t *entry = json_pack("{ss}", "dtype", class ? class->dtype : "of an unknown kind");
    if (json_object_set_new_nocheck(file->header, name, entry) != 0) return FAIL_MEMORY(error);
    StoredTensor *tensor = &file->tensors[file->count++];
    tensor->name = json_object_iter_key(json_object_iter_at(file->header, name));
    tensor->type = class ? class->type : ELEMENT_OTHER;
    if (!class || locate_tensor(archive, arguments, storage->argument, class->width, tensor, error))
        return true;
    error_prefix(error, "tensor '%.200s'", name);
    return false;
}

static bool list_tensors(Archive *archive, Error *error)
{
    SafetensorsFile *file = archive->file;
    const PickleValue *state = archive->pickle.root;
    size_t count = state->kind == PICKLE_SEQUENCE ? 0 : state->count / 2;
    file->tensors = allocate(count, sizeof *file->tensors, error);
    if (!file->tensors) return false;
    for (size_t i = 0; i < count; i++) {
        const PickleValue *arguments = tensor_arguments(state->items[2 * i + 1]);
        if (arguments && !add_tensor(archive, state->items[2 * i], arguments, error)) return false;
    }
    return file->count ||
           FAIL(error, ASR_ERROR_FORMAT, "its pickle is not a state dict of named tensors");
}

bool torch_file_parse(SafetensorsFile *file, Error *error)
{
    Archive archive = {file, .storages = json_object()};
    file->header = json_object();
    bool ok = ((archive.storages && file->header) || FAIL_MEMORY(error)) &&
              read_container(&archive, error) && check_globals(&archive.pickle, error) &&
              list_tensors(&archive, error);
    pickle_free(&archive.pickle);
    json_decref(archive.storages);
    return ok;
}
