#include "transcript/formats/fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/path.h"
#include "base/text/cell.h"
#include "text/one_line.h"

void field_append_text(Buffer *out, const char *text, const Escape *escapes)
{
    Buffer line = {0};
    one_line_append(&line, text);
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
    one_line_append(&line, text);
    cell_append(out, buffer_text(&line));
    out->failed |= line.failed;
    buffer_free(&line);
}

void field_append_token(Buffer *out, const char *text)
{
    /* Two semicolons begin a comment. */
    static const Escape escapes[] = {
        {" ", "_"}, {"\u00a0", "_"}, {"\u3000", "_"}, {";;", "__"}, {0}};
    field_append_text(out, one_line_is_blank(text) ? "_" : text, escapes);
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
