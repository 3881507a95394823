#include "store/safetensors.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    SafetensorsFile file;
    if (!safetensors_open(&file, fuzz_file("model.safetensors", data, size), &error)) return 0;
    for (const StoredTensor *tensor = file.tensors; tensor < file.tensors + file.count; tensor++) {
        if (safetensors_find(&file, tensor->name) != tensor) abort();
        safetensors_require(&file, tensor->name, 2, (int64_t[]){2, 3}, &error);
        if (tensor->type == ELEMENT_OTHER) continue;
        /* The sanitizer does not watch mapped memory. */
        size_t start = (size_t)((const uint8_t *)tensor->data - file.map.data);
        if (start > size || tensor->count > (size - start) / (tensor->type == ELEMENT_F32 ? 4 : 2))
            abort();
        float *values = allocate(tensor->count, sizeof *values, &error);
        stored_tensor_read(tensor, 0, tensor->count, values);
        free(values);
    }
    safetensors_close(&file);
    return 0;
}
