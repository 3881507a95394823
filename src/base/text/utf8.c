#include "base/text/utf8.h"

#include <string.h>
#include <utf8proc.h>

size_t utf8_next(const char *text, size_t size, int32_t *code)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, code);
    if (length > 0) return (size_t)length;
    *code = -1;
    return 1;
}

size_t utf8_valid_length(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        /* Much quicker than decoding, and true of most text. */
        uint64_t word = UINT64_MAX;
        if (size - at >= sizeof word) memcpy(&word, text + at, sizeof word);
        int32_t code = 0;
        size_t length =
            word & 0x8080808080808080U ? utf8_next(text + at, size - at, &code) : sizeof word;
        if (code < 0) break;
        at += length;
    }
    return at;
}

bool utf8_valid(const char *text, size_t size)
{
    return utf8_valid_length(text, size) == size;
}

bool utf8_is_control(int32_t code)
{
    return (code >= 0 && code < ' ') || (code >= 0x7f && code < 0xa0);
}

void utf8_make_printable(char *text)
{
    for (const char *end = strchr(text, '\0'); text < end;) {
        int32_t code = 0;
        size_t size = utf8_next(text, (size_t)(end - text), &code);
        if (code < 0 || utf8_is_control(code)) memset(text, '?', size);
        text += size;
    }
}

void utf8_append_repaired(Buffer *out, const char *bytes, size_t size)
{
    bool in_bad_run = false;
    for (size_t at = 0; at < size;) {
        int32_t code = 0;
        size_t length = utf8_next(bytes + at, size - at, &code);
        if (code > 0) {
            buffer_append(out, bytes + at, length);
        } else if (!in_bad_run) {
            buffer_append_text(out, "\xef\xbf\xbd");
        }
        in_bad_run = code <= 0;
        at += length;
    }
}
