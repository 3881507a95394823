/* The input is an ARPA file. */
#include <math.h>

#include "decode/steering/arpa.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    NgramModel model;
    if (arpa_read(fuzz_file("model.arpa", data, size), NULL, &model, &error)) {
        NgramHistory history = ngram_sentence_start();
        for (int i = 0; i < 2 * MAX_NGRAM_ORDER; i++) {
            if (!isfinite(ngram_step(&model, &history, word_key_of("a", 1)))) abort();
        }
    }
    ngram_free(&model);
    return 0;
}
