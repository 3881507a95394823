/* The input is the files of a tokenizer in parts, with a NUL after each. */
#include <string.h>

#include "models/whisper/tokens.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"vocab.json", "merges.txt", "added_tokens.json",
                                        "tokenizer_config.json"};
    for (size_t i = 0, at = 0; i < COUNT_OF(names); i++) {
        size_t length = strnlen((const char *)data + at, size - at);
        const char *path = fuzz_file(names[i], data + at, length);
        if (!length && i >= 2) unlink(path);
        at = MIN(at + length + 1, size);
    }
    enum { VOCABULARY = 1611 }; /* what three tokens of text would make */
    Error error;
    Buffer json = {0};
    if (whisper_tokenizer_json(fuzz_folder(), VOCABULARY, &json, &error))
        tokenizer_free(tokenizer_parse(json.data, json.size, "parts", &error));
    buffer_free(&json);
    return 0;
}
