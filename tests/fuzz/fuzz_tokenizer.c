/* The input is a tokenizer.json, then a NUL, then text to encode with it. */
#include <string.h>

#include "tests/fuzz/input.h"
#include "text/tokenizer/tokenizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    size_t file_size = strnlen((const char *)data, size);
    Tokenizer *tokenizer = tokenizer_load(fuzz_file("tokenizer.json", data, file_size), &error);
    if (!tokenizer) return 0;
    Buffer text = {0}, ids = {0}, decoded = {0};
    if (file_size < size) buffer_append(&text, data + file_size + 1, size - file_size - 1);
    tokenizer_find_added(tokenizer, buffer_text(&text));
    tokenizer_encode(tokenizer, buffer_text(&text), &ids, &error);
    for (size_t i = 0; i < ids.size / sizeof(int32_t); i++) {
        int32_t id = ((const int32_t *)ids.data)[i];
        if (id < 0 || id >= tokenizer_size(tokenizer)) abort();
        size_t length = 0;
        const char *bytes = tokenizer_bytes(tokenizer, id, &length);
        buffer_append(&decoded, bytes, length);
    }
    buffer_free(&text);
    buffer_free(&ids);
    buffer_free(&decoded);
    tokenizer_free(tokenizer);
    return 0;
}
