#include "transcript/formats/fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/path.h"
#include "base/text/cell.h"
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

static void append_line(Buffer *out, const char *text)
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

void field_append_text(Buffer *out, const char *text, const Escape *escapes)
{
    Buffer line = {0};
    append_line(&line, text);
    for (const char *at = buffer_text(&line); *at;) {
        const Escape *escape = escapes;
        while (escape && escape->from && strncmp(at, escape->from, strlen(escape->from)) != 0) {
            escape++;
        }
        if (escape && escape->from) {
            buffer_append_text(out, escape->to);
            at += strlen(escape->from);
        } else {
            buffer_append(out, at++, 1);
        }
    }
    out->failed |= line.failed;
    buffer_free(&line);
}

void field_append_cell(Buffer *out, const char *text)
{
    Buffer line = {0};
    append_line(&line, text);
    cell_append(out, buffer_text(&line));
    out->failed |= line.failed;
    buffer_free(&line);
}

void field_append_token(Buffer *out, const char *text)
{
    /* Two semicolons begin a comment. */
    static const Escape escapes[] = {
        {" ", "_"}, {"\u00a0", "_"}, {"\u3000", "_"}, {";;", "__"}, {0}};
    field_append_text(out, field_is_blank(text) ? "_" : text, escapes);
}

void field_append_recording(Buffer *out, const char *id, const char *path)
{
    Buffer name = {0};
    const char *file = id ? id : path_name(path);
    buffer_append(&name, file, id ? strlen(id) : path_stem_length(file));
    field_append_token(out, buffer_text(&name));
    out->failed |= name.failed;
    buffer_free(&name);
}

bool field_is_blank(const char *text)
{
    size_t size = strlen(text);
    return measure_run(text, size, true) == size;
}

bool field_starts_with_gap(const char *text)
{
    return measure_run(text, strlen(text), true) > 0;
}

int64_t field_milliseconds(double seconds)
{
    return seconds > 0 ? llround(seconds * 1000) : 0;
}

void field_append_clock(Buffer *out, int64_t milliseconds)
{
    int64_t seconds = milliseconds / 1000;
    buffer_printf(out, "%02" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60),
                  (int)(seconds % 60));
}
