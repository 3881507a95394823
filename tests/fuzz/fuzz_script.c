/* A script or subtitles in any format, aligned with some of its own words. */
#include <string.h>

#include "align/align.h"
#include "align/unspoken.h"
#include "base/text/utf8.h"
#include "store/zip_archive.h"
#include "tests/fuzz/input.h"

static void align_file(const char *path, size_t skipped)
{
    Error error;
    Reference reference = {.is_script = true};
    Transcript transcript = {0};
    if (reference_read(&reference, path, &error)) {
        for (size_t i = 0; i < reference.word_count; i++) {
            asr_word word = {NULL, reference.words[i].text, (double)i, (double)i + 0.8, 1};
            if (i / 8 % 4 != skipped)
                reference_add_hypothesis(&reference, &(asr_segment){.words = &word});
        }
        TranscriptSummary summary = {.duration = (double)reference.word_count};
        if (align_transcript(&reference, &summary, &transcript, &error))
            unspoken_report(&reference, "text", "audio", (Notes){0});
    }
    for (const Segment *next = transcript.segments.first; next; next = next->next) {
        const asr_segment *segment = &next->public;
        if (!utf8_valid(segment->text, strlen(segment->text)) ||
            !(segment->start >= 0 && segment->end >= segment->start))
            abort();
    }
    transcript_free(&transcript);
    reference_free(&reference);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    align_file(fuzz_file("script", data, size), size % 5);
    align_file(fuzz_file("script.md", data, size), size % 5);
    if (!size || *data != '<') return 0;
    char *body = strndup((const char *)data, size);
    Buffer archive = {0};
    zip_append_archive(&archive, &(ZipText){"word/document.xml", body}, 1);
    align_file(fuzz_file("script.docx", (const uint8_t *)archive.data, archive.size), 0);
    buffer_free(&archive);
    free(body);
    return 0;
}
