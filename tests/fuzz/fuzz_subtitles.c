/* SubRip and WebVTT, and the same bytes as plain text. */
#include "tests/fuzz/cues.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("text", data, size);
    for (int is_subtitle = 0; is_subtitle < 2; is_subtitle++) {
        Error error;
        Cues cues = {0};
        if ((is_subtitle ? cues_read_subtitles : cues_read_plain)(path, &cues, &error))
            check_cues(&cues, &(Cues){0}, (Cleaning){is_subtitle, .verbatim = size % 4 == 0});
        cues_free(&cues);
    }
    return 0;
}
