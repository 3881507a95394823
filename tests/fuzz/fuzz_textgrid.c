/* Praat's TextGrid, with each way of choosing tiers. */
#include "tests/fuzz/cues.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const TierChoice choices[] = {{NULL, NULL}, {NULL, "english"}, {"speech,3", "1"}};
    const char *path = fuzz_file("grid", data, size);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        Error error;
        Cues texts = {0}, translations = {0};
        if (cues_read_textgrid(path, choices[i], &texts, &translations, &error))
            check_cues(&texts, &translations, (Cleaning){0});
        cues_free(&texts);
        cues_free(&translations);
    }
    return 0;
}
