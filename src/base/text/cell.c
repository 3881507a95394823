#include "base/text/cell.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"

#define MARK '\''

enum { ESCAPE_SIZE = sizeof "\\u001b" - 1 };

/* Spreadsheets take quotes off a cell before they look for a formula, and in East Asia they accept
 * full-width signs. Our own reader takes "# " for a comment, and undoes doubled quotes. */
static bool would_be_misread(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    while (*text == MARK) text++;
    if (strncmp(text, "# ", 2) == 0 || (*text == '"' && strstr(text + 1, "\"\""))) return true;
    if (*text == '"') text += strspn(text, "\" ");
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strncmp(text, signs[i], strlen(signs[i])) == 0) return true;
    }
    return false;
}

/* The character whose escape begins the text, or 0. */
static int32_t escaped_code(const char *text)
{
    if (strncmp(text, "\\u00", 4) != 0) return 0;
    char digits[3] = "";
    strncat(digits, text + 4, 2);
    if (strspn(digits, "0123456789abcdef") != 2) return 0;
    int32_t code = (int32_t)strtol(digits, NULL, 16);
    return code == '\\' || utf8_is_control(code) ? code : 0;
}

static bool is_marked(const char *cell)
{
    if (*cell != MARK) return false;
    for (const char *at = cell; (at = strchr(at, '\\')); at++) {
        if (escaped_code(at)) return true;
    }
    return would_be_misread(cell);
}

static bool has_control(const char *text)
{
    for (const char *end = strchr(text, '\0'); text < end;) {
        int32_t code = 0;
        text += utf8_next(text, (size_t)(end - text), &code);
        if (utf8_is_control(code)) return true;
    }
    return false;
}

void cell_append(Buffer *out, const char *text)
{
    if (!would_be_misread(text) && !is_marked(text) && !has_control(text)) {
        buffer_append_text(out, text);
        return;
    }
    buffer_append(out, &(char){MARK}, 1);
    for (const char *end = strchr(text, '\0'); text < end;) {
        int32_t code = 0;
        size_t size = utf8_next(text, (size_t)(end - text), &code);
        if (utf8_is_control(code) || escaped_code(text)) {
            buffer_printf(out, "\\u%04x", (unsigned)code);
        } else {
            buffer_append(out, text, size);
        }
        text += size;
    }
}

size_t cell_restore(char *cell)
{
    if (!is_marked(cell)) return strlen(cell);
    char *to = cell;
    for (const char *from = cell + 1; *from;) {
        int32_t code = escaped_code(from);
        if (code) {
            to += utf8proc_encode_char(code, (uint8_t *)to);
            from += ESCAPE_SIZE;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return (size_t)(to - cell);
}
