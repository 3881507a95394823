/* A reference and a hypothesis, in every form. */
#include "score/input/transcripts.h"
#include "tests/fuzz/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char reference[256];
    snprintf(reference, sizeof reference, "%s", fuzz_next_file("ref", &data, &size));
    const char *paths[] = {reference, fuzz_next_file("hyp", &data, &size)};
    for (TranscriptForm form = FORM_AUTO; form <= FORM_PROSE; form++) {
        Error error;
        ScoredPaths files = {paths, 2, .forms = (TranscriptForm[]){form, FORM_AUTO}};
        Documents recordings[2] = {0};
        transcripts_read_recordings(files, recordings, &error);
        documents_free(&recordings[0]);
        documents_free(&recordings[1]);
        Manifest out[2];
        if (!transcripts_read(files, out, NULL, &error)) continue;
        check_and_free(&out[0], 0); /* it may have translations alone */
        check_and_free(&out[1], NEED_TEXT);
    }
    return 0;
}
