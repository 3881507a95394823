#include "store/onnx_file.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    SafetensorsFile file;
    if (!safetensors_open_as(&file, fuzz_file("model.onnx", data, size), onnx_file_parse, &error))
        return 0;
    for (const StoredTensor *tensor = file.tensors; tensor < file.tensors + file.count; tensor++) {
        size_t offset = (size_t)((const uint8_t *)tensor->data - file.map.data);
        if (safetensors_find(&file, tensor->name) != tensor || offset > size ||
            tensor->count > (size - offset) / sizeof(float))
            abort();
        safetensors_require(&file, tensor->name, 2, (int64_t[]){2, 3}, &error);
    }
    safetensors_close(&file);
    return 0;
}
