#include "base/text/lines.h"

#include <stdarg.h>
#include <string.h>

#include "base/text/text_file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void line_error(Error *error, const char *path, size_t line, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(error, ASR_ERROR_FORMAT, "%s:%zu: %s", path, line, cause);
}

bool span_equals(TextSpan a, TextSpan b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool span_starts_with(TextSpan span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.size >= size && memcmp(span.data, prefix, size) == 0;
}

bool span_has_any(TextSpan span, const char *set)
{
    for (; *set && span.size; set++) {
        if (memchr(span.data, *set, span.size)) return true;
    }
    return false;
}

char *span_text(TextSpan span)
{
    span.data[span.size] = '\0';
    return span.data;
}

/* The length of the space that the span begins or ends with, or 0. */
static size_t space_at_edge(TextSpan span, bool at_end)
{
    static const char *const wide[] = {"\u00a0", "\u200b", "\u202f", "\u3000", BYTE_ORDER_MARK};
    if (!span.size) return 0;
    unsigned char edge = (unsigned char)span.data[at_end ? span.size - 1 : 0];
    if (edge < 0x80) return edge == ' ' || (edge >= '\t' && edge <= '\r');
    for (size_t i = 0; i < COUNT_OF(wide); i++) {
        size_t size = strlen(wide[i]);
        if (size > span.size) continue;
        if (memcmp(span.data + (at_end ? span.size - size : 0), wide[i], size) == 0) return size;
    }
    return 0;
}

static TextSpan span_after(TextSpan span, size_t count)
{
    return (TextSpan){span.data + count, span.size - count};
}

TextSpan span_trim(TextSpan span)
{
    for (size_t size = 0; (size = space_at_edge(span, true));) span.size -= size;
    for (size_t size = 0; (size = space_at_edge(span, false));) span = span_after(span, size);
    return span;
}

TextSpan span_take_word(TextSpan *span)
{
    TextSpan word = {span->data, 0};
    while (word.size < span->size && !space_at_edge(span_after(*span, word.size), false))
        word.size++;
    *span = span_trim(span_after(*span, word.size));
    return word;
}

TextSpan span_take_cell(TextSpan *span, char separator)
{
    TextSpan cell = *span;
    const char *end = memchr(cell.data, separator, cell.size);
    if (end) cell.size = (size_t)(end - cell.data);
    *span = end ? span_after(*span, cell.size + 1) : (TextSpan){0};
    return cell;
}

bool lines_next(Lines *lines, TextSpan *line)
{
    /* Files joined with cat have marks in the middle too. */
    if (strncmp(lines->rest, BYTE_ORDER_MARK, 3) == 0) lines->rest += 3;
    if (!*lines->rest) return false;
    *line = (TextSpan){lines->rest, strcspn(lines->rest, "\r\n")};
    char *end = line->data + line->size;
    if (strncmp(end, "\r\r\n", 3) == 0) end++; /* CRLF written in Windows' text mode */
    if (end[0] == '\r' && end[1] == '\n') end++;
    lines->rest = *end ? end + 1 : end;
    lines->number++;
    return true;
}

bool lines_next_filled(Lines *lines, TextSpan *line)
{
    while (lines_next(lines, line)) {
        *line = span_trim(*line);
        if (line->size) return true;
    }
    return false;
}

static bool check_lines(Lines lines, Error *error)
{
    for (TextSpan line; lines_next(&lines, &line);) {
        if (line.size > LINES_MAX_LINE_BYTES) {
            return FAIL_LINE(error, lines.path, lines.number,
                             "longer than the limit of %zu MB; split it into several rows",
                             LINES_MAX_LINE_BYTES / 1000000);
        }
        if (lines.number > LINES_MAX_COUNT) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s: over the limit of %zu lines; split the file",
                        lines.path, LINES_MAX_COUNT);
        }
    }
    return true;
}

char *lines_load(const char *path, Lines *lines, Error *error)
{
    if (strcmp(path, "-") == 0) path = "/dev/stdin";
    Buffer content = {0};
    if (text_file_read(path, LINES_MAX_FILE_BYTES, &content, error)) {
        *lines = (Lines){.path = path, .rest = content.data};
        if (check_lines(*lines, error)) return content.data;
    }
    buffer_free(&content);
    return NULL;
}
