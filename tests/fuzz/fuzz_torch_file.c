/* Reaches the pickle reader through both of torch.save's containers. */
#include "store/checkpoint.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_READ = 200 };
    Error error;
    SafetensorsFile file;
    if (!checkpoint_open_file(&file, fuzz_file("pytorch_model.bin", data, size), &error)) return 0;
    for (const StoredTensor *tensor = file.tensors; tensor < file.tensors + file.count; tensor++) {
        if (safetensors_find(&file, tensor->name) != tensor) abort();
        safetensors_require(&file, tensor->name, 2, (int64_t[]){2, 3}, &error);
        if (tensor->type == ELEMENT_OTHER) continue;
        /* The sanitizer does not watch mapped memory, so read from the fuzzer's own copy. */
        StoredTensor copy = *tensor;
        copy.data = data + ((const uint8_t *)tensor->data - file.map.data);
        float values[MOST_READ];
        size_t count = copy.count < MOST_READ ? copy.count : MOST_READ;
        stored_tensor_read(&copy, 0, count, values);
        stored_tensor_read(&copy, copy.count - count, count, values);
    }
    safetensors_close(&file);
    return 0;
}
