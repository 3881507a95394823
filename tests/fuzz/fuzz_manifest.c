/* One file as a manifest, or several as a Kaldi data folder. */
#include "tests/fuzz/rows.h"

static void check_report(void *user, size_t rows_before, const Error *bad_row)
{
    (void)rows_before;
    if (!strchr(bad_row->message, ':')) abort();
    ++*(size_t *)user;
}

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
        bool clean = manifest_read(path, needs, &manifest, &error);
        if (clean) check_and_free(&manifest, needs);
        size_t bad = 0;
        bool read =
            manifest_read_good_rows(path, needs, (BadRows){check_report, &bad}, &manifest, &error);
        if (read) check_and_free(&manifest, needs);
        if (clean != (read && !bad)) abort();
    }
    return 0;
}
