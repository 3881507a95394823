#include "base/text/markup.h"

#include <string.h>

#include "base/text/utf8.h"

void markup_append_text(Buffer *out, const char *text, size_t size)
{
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code = 0;
        length = utf8_next(text + at, size - at, &code);
        if ((code < ' ' && code != '\t' && code != '\n') || code == 0xfffe || code == 0xffff) {
            buffer_append_text(out, "\uFFFD");
        } else if (code < 0x80 && strchr("&<>\"'", code)) {
            buffer_printf(out, "&#%d;", code);
        } else {
            buffer_append(out, text + at, length);
        }
    }
}

void markup_append_data(Buffer *out, const char *type, const Buffer *file)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    buffer_printf(out, "data:%s;base64,", type);
    for (size_t at = 0; at < file->size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < file->size ? (uint8_t)file->data[i] : 0);
        char group[] = "====";
        for (size_t i = 0; i < 4 && at + i <= file->size; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        buffer_append_text(out, group);
    }
}
