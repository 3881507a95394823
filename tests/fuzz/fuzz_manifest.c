/* One file as a manifest, or several as a Kaldi data folder. */
#include "tests/fuzz/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_next_file("wav.scp", &data, &size);
    if (size) {
        fuzz_next_file("text", &data, &size);
        fuzz_next_file("utt2spk", &data, &size);
        bool segmented = size > 0;
        const char *segments = fuzz_next_file("segments", &data, &size);
        if (!segmented) unlink(segments);
        path = fuzz_folder();
    }
    for (int needs = NEED_AUDIO; needs <= (NEED_AUDIO | NEED_TEXT); needs++) {
        Error error;
        Manifest manifest;
        if (manifest_read(path, needs, &manifest, &error)) check_and_free(&manifest, needs);
    }
    return 0;
}
