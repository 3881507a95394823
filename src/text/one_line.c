#include "text/one_line.h"

#include <string.h>

#include "base/text/utf8.h"
#include "text/unspaced.h"

static bool is_gap(int32_t code)
{
    enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    return code == ' ' || utf8_is_control(code) || code == LINE_SEPARATOR ||
           code == PARAGRAPH_SEPARATOR;
}

/* The length of the run of gaps, or of other characters, that begins the text. */
static size_t measure_run(const char *text, size_t size, bool of_gaps)
{
    size_t at = 0;
    while (at < size) {
        int32_t code = 0;
        size_t length = utf8_next(text + at, size - at, &code);
        if (is_gap(code) != of_gaps) break;
        at += length;
    }
    return at;
}

/* `gap` has text on both sides. */
static bool is_mere_wrap(const char *gap, size_t size)
{
    if (size != 1 || *gap != '\n' || !(gap[-1] & 0x80)) return false;
    int32_t next = 0;
    utf8_next(gap + 1, strnlen(gap + 1, 4), &next);
    return is_unspaced_script(next);
}

void one_line_append(Buffer *out, const char *text)
{
    const char *end = text + strlen(text);
    text += measure_run(text, (size_t)(end - text), true);
    while (text < end) {
        size_t length = measure_run(text, (size_t)(end - text), false);
        utf8_append_repaired(out, text, length);
        text += length;
        length = measure_run(text, (size_t)(end - text), true);
        if (text + length < end && !is_mere_wrap(text, length)) buffer_append_text(out, " ");
        text += length;
    }
}

bool one_line_is_blank(const char *text)
{
    size_t size = strlen(text);
    return measure_run(text, size, true) == size;
}

bool one_line_starts_with_gap(const char *text)
{
    return measure_run(text, strlen(text), true) > 0;
}
