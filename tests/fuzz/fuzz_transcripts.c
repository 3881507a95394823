/* A reference and a hypothesis, in every form. */
#include "score/input/transcripts.h"
#include "tests/fuzz/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char reference[256];
    snprintf(reference, sizeof reference, "%s", fuzz_next_file("ref", &data, &size));
    const char *paths[] = {reference, fuzz_next_file("hyp", &data, &size)};
    for (TranscriptForm form = FORM_AUTO; form <= FORM_LINES; form++) {
        Error error;
        Manifest out[2];
        if (!transcripts_read(paths, 2, (TranscriptForm[]){form, FORM_AUTO}, out, NULL, &error))
            continue;
        check_and_free(&out[0], 0); /* it may have translations alone */
        check_and_free(&out[1], NEED_TEXT);
    }
    return 0;
}
