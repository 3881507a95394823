/* A text file in memory, taken a line at a time. */
#ifndef ASR_BASE_TEXT_LINES_H
#define ASR_BASE_TEXT_LINES_H

#include "base/buffer.h"

#define LINES_MAX_FILE_BYTES ((size_t)2000 * 1000 * 1000)
#define LINES_MAX_LINE_BYTES ((size_t)16 * 1000 * 1000)
#define LINES_MAX_COUNT ((size_t)20 * 1000 * 1000)

typedef struct {
    char *data; /* with no NUL after it, until span_text puts one there */
    size_t size;
} TextSpan;

/* A cursor, which owns nothing: copy it to look ahead. Text behind it may be overwritten. */
typedef struct {
    const char *path;
    char *rest;
    size_t number; /* of the line last taken, from 1 */
} Lines;

/* Reads a text file ("-" is standard input), and checks that it is within the limits. Returns
 * the memory that `lines` points into, which the caller frees. */
char *lines_load(const char *path, Lines *lines, Error *error);

/* Takes a line without its LF, CRLF or CR, and without a byte-order mark. */
bool lines_next(Lines *lines, TextSpan *line);

/* Takes the next line that is not blank, trimmed. */
bool lines_next_filled(Lines *lines, TextSpan *line);

/* Sets ASR_ERROR_FORMAT and "PATH:LINE: MESSAGE". */
void line_error(Error *error, const char *path, size_t line, const char *format, ...)
    PRINTF_LIKE(4, 5);
#define FAIL_LINE(error, ...) (line_error(error, __VA_ARGS__), false)

/* Drops white space from both ends, with the no-break and zero-width spaces that pasting leaves. */
TextSpan span_trim(TextSpan span);

/* Takes the first word off a trimmed span, and leaves the rest trimmed. */
TextSpan span_take_word(TextSpan *span);

/* Takes what lies before the separator. After the last cell, `span->data` is NULL. */
TextSpan span_take_cell(TextSpan *span, char separator);

bool span_equals(TextSpan a, TextSpan b);
bool span_starts_with(TextSpan span, const char *prefix);

/* Whether any of the span's bytes is in `set`. */
bool span_has_any(TextSpan span, const char *set);

/* Makes a string in place, by overwriting the byte after the span. */
char *span_text(TextSpan span);

#endif
