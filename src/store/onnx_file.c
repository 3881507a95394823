#include "store/onnx_file.h"

#include <string.h>

/* Numbers from the protocol buffer encoding, and from onnx.proto. */
enum { WIRE_VARINT = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5 };
enum { MODEL_GRAPH = 7, GRAPH_INITIALIZER = 5 };
enum { TENSOR_DIMS = 1, TENSOR_TYPE = 2, TENSOR_NAME = 8, TENSOR_RAW_DATA = 9, TYPE_FLOAT = 1 };

typedef struct {
    const uint8_t *data;
    size_t size;
} ProtoBytes;

typedef struct {
    uint64_t number, value;
    ProtoBytes bytes; /* NULL for a varint */
} ProtoField;

static bool damaged(Error *error)
{
    error_set(error, ASR_ERROR_FORMAT, "it is damaged, or is not ONNX");
    return false;
}

static bool take_varint(ProtoBytes *from, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && from->size; shift += 7) {
        uint8_t byte = *from->data++;
        from->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

static bool take_field(ProtoBytes *from, ProtoField *field)
{
    uint64_t key = 0, size = 0;
    if (!take_varint(from, &key)) return false;
    *field = (ProtoField){.number = key >> 3};
    int wire = (int)(key & 7);
    if (wire == WIRE_VARINT) return take_varint(from, &field->value);
    if (wire == WIRE_64 || wire == WIRE_32) {
        size = wire == WIRE_64 ? 8 : 4;
    } else if (wire != WIRE_BYTES || !take_varint(from, &size)) {
        return false;
    }
    if (size > from->size) return false;
    field->bytes = (ProtoBytes){from->data, size};
    *from = (ProtoBytes){from->data + size, from->size - size};
    return true;
}

static bool add_dimension(StoredTensor *tensor, uint64_t length)
{
    if (tensor->rank < MAX_RANK) tensor->shape[tensor->rank] = (int64_t)length;
    tensor->rank += tensor->rank <= MAX_RANK;
    return length <= INT32_MAX && !__builtin_mul_overflow(tensor->count, length, &tensor->count);
}

/* Writers may pack them into one field. */
static bool add_dimensions(StoredTensor *tensor, ProtoField field)
{
    if (!field.bytes.data) return add_dimension(tensor, field.value);
    while (field.bytes.size) {
        if (!take_varint(&field.bytes, &field.value) || !add_dimension(tensor, field.value))
            return false;
    }
    return true;
}

static bool add_tensor(SafetensorsFile *file, size_t *capacity, ProtoBytes message, Error *error)
{
    StoredTensor tensor = {.type = ELEMENT_F32, .count = 1};
    ProtoBytes name = {0}, raw = {0};
    uint64_t type = 0;
    for (ProtoField field; message.size;) {
        if (!take_field(&message, &field) ||
            (field.number == TENSOR_DIMS && !add_dimensions(&tensor, field)))
            return damaged(error);
        if (field.number == TENSOR_TYPE) type = field.value;
        if (field.number == TENSOR_NAME) name = field.bytes;
        if (field.number == TENSOR_RAW_DATA) raw = field.bytes;
    }
    if (type != TYPE_FLOAT || !raw.data || tensor.rank > MAX_RANK) return true;
    if (!name.size || raw.size % sizeof(float) || raw.size / sizeof(float) != tensor.count)
        return damaged(error);
    if (name.size > ONNX_MAX_NAME || file->count == ONNX_MAX_TENSORS) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "it has more than %d tensors, or a name of more than %d bytes",
                    ONNX_MAX_TENSORS, ONNX_MAX_NAME);
    }
    char key[ONNX_MAX_NAME + 1] = "";
    memcpy(key, name.data, name.size);
    if (json_object_get(file->header, key)) return damaged(error);
    /* The header owns the name. */
    if (json_object_set_new_nocheck(file->header, key, json_null()) != 0) return FAIL_MEMORY(error);
    tensor.name = json_object_iter_key(json_object_iter_at(file->header, key));
    tensor.data = raw.data;
    if (!array_reserve(&file->tensors, capacity, file->count + 1, sizeof tensor, error))
        return false;
    file->tensors[file->count++] = tensor;
    return true;
}

bool onnx_file_parse(SafetensorsFile *file, Error *error)
{
    file->header = json_object();
    if (!file->header) return FAIL_MEMORY(error);
    ProtoBytes model = {file->map.data, file->map.size}, graph = {0};
    ProtoField field;
    while (model.size) {
        if (!take_field(&model, &field)) return damaged(error);
        if (field.number == MODEL_GRAPH) graph = field.bytes;
    }
    for (size_t capacity = 0; graph.size;) {
        if (!take_field(&graph, &field)) return damaged(error);
        if (field.number == GRAPH_INITIALIZER && !add_tensor(file, &capacity, field.bytes, error))
            return false;
    }
    return file->count || damaged(error);
}
