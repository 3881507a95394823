#include "server/upload/mime.h"

#include <ctype.h>
#include <iconv.h>
#include <microhttpd.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Comments count as space. */
static const char *skip_space(const char *at)
{
    for (int depth = 0; *at && (depth || strchr(" \t(", *at)); at++)
        depth += (*at == '(') - (*at == ')');
    return at;
}

bool mime_is(const char *header, const char *word)
{
    header = skip_space(header);
    if (strncasecmp(header, word, strlen(word)) != 0) return false;
    header = skip_space(header + strlen(word));
    return !*header || *header == ';';
}

/* Returns where it ends. Browsers leave the backslashes of a path as they are. */
static const char *read_value(const char *at, Buffer *value)
{
    buffer_truncate(value, 0);
    if (*at != '"') {
        size_t size = strcspn(at, "; \t");
        buffer_append(value, at, size);
        return at + size;
    }
    for (at++; *at && *at != '"'; at++) {
        at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
        buffer_append(value, at, 1);
    }
    return at;
}

static bool find_parameter(const char *at, const char *name, const char *suffix, Buffer *value)
{
    size_t length = strlen(name);
    while ((at = strchr(at, ';'))) {
        const char *attribute = skip_space(at + 1);
        size_t size = strcspn(attribute, "=; \t");
        at = skip_space(attribute + size);
        if (*at != '=') continue;
        at = read_value(skip_space(at + 1), value);
        if (size == length + strlen(suffix) && strncasecmp(attribute, name, length) == 0 &&
            strncmp(attribute + length, suffix, strlen(suffix)) == 0)
            return true;
    }
    buffer_truncate(value, 0);
    return false;
}

bool mime_parameter(const char *header, const char *name, Buffer *value)
{
    const char *quote =
        find_parameter(header, name, "*", value) ? strchr(buffer_text(value), '\'') : NULL;
    quote = quote ? strchr(quote + 1, '\'') : NULL;
    if (!quote) return find_parameter(header, name, "", value);
    buffer_consume(value, (size_t)(quote + 1 - value->data));
    buffer_truncate(value, MHD_http_unescape(value->data));
    return true;
}

static bool take_base64(TransferDecoder *decoder, char byte, Buffer *out)
{
    char *held = decoder->held;
    if (isspace((unsigned char)byte)) return true;
    held[decoder->held_count++] = byte;
    if (decoder->held_count < sizeof decoder->held) return true;
    decoder->held_count = 0;
    uint8_t bytes[3];
    if (EVP_DecodeBlock(bytes, (const uint8_t *)held, sizeof decoder->held) != 3) return false;
    buffer_append(out, bytes, 3 - (held[3] == '=') - (held[2] == '='));
    return true;
}

static bool take_quoted(TransferDecoder *decoder, char byte, Buffer *out)
{
    char *held = decoder->held;
    if (!decoder->held_count && byte != '=') {
        buffer_append(out, &byte, 1);
        return true;
    }
    /* A line may be padded before its break. */
    if (decoder->held_count == 1 && isblank((unsigned char)byte)) return true;
    held[decoder->held_count++] = byte;
    if (decoder->held_count < 3) return true;
    decoder->held_count = 0;
    if (strcmp(held, "=\r\n") == 0) return true;
    buffer_append(out, &(uint8_t){(uint8_t)strtol(held + 1, NULL, 16)}, 1);
    return isxdigit((unsigned char)held[1]) && isxdigit((unsigned char)held[2]);
}

bool transfer_decode(TransferDecoder *decoder, const char *bytes, size_t size, Buffer *out)
{
    bool ok = true;
    switch (decoder->encoding) {
    case TRANSFER_PLAIN:
        buffer_append(out, bytes, size);
        break;
    case TRANSFER_BASE64:
        for (size_t i = 0; ok && i < size; i++) ok = take_base64(decoder, bytes[i], out);
        break;
    case TRANSFER_QUOTED:
        for (size_t i = 0; ok && i < size; i++) ok = take_quoted(decoder, bytes[i], out);
        break;
    }
    return ok;
}

bool charset_convert(const char *charset, const Buffer *text, Buffer *out)
{
    enum { MOST_GROWTH = 4 };
    /* After a slash, iconv takes instructions. */
    if (strchr(charset, '/')) return false;
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1) return false;
    size_t left = text->size, room = MOST_GROWTH * left;
    char *from = text->data, *to = buffer_extend(out, room);
    if (to) {
        iconv(converter, &from, &left, &to, &room);
        buffer_truncate(out, out->size - room);
    }
    iconv_close(converter);
    return !left;
}
