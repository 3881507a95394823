/* A saved transcript, read and then written in every format. */
#include <string.h>

#include "base/text/utf8.h"
#include "tests/fuzz/input.h"
#include "transcript/formats/writer.h"
#include "transcript/readers/read.h"

#define FORMAT_ADDRESS(name) &format_##name,
static const Format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};

static void check_output(const Transcript *transcript, const Format *format, const Layout *layout)
{
    Error error;
    Buffer out = {0};
    Transcript again = {0};
    if (!transcript_write(transcript, format, layout, &out, &error)) abort();
    if (!format->public.is_binary && !utf8_valid(out.data, out.size)) abort();
    bool is_read = format == &format_json || format == &format_vtt;
    /* A cue may linger beyond the greatest time that is read. */
    if (is_read && !transcript_parse(out.data, out.size, "out", &again, &error) &&
        !strstr(error.message, "cannot read the times '277"))
        abort();
    transcript_free(&again);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Transcript transcript = {0};
    Layout layout = DEFAULT_LAYOUT;
    layout.line_length = (int)(size % 50);
    layout.line_count = (int)(size % 3);
    layout.highlight = true;
    layout.doubtful = 0.5;
    bool ok = transcript_parse((const char *)data, size, "in", &transcript, &error);
    for (size_t i = 0; ok && i < FORMAT_COUNT; i++) {
        check_output(&transcript, formats[i], &layout);
        if (formats[i]->public.has_cues) check_output(&transcript, formats[i], NULL);
    }
    transcript_free(&transcript);
    return 0;
}
