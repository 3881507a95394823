#include "base/text/text_file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text/utf8.h"

enum { LONGEST_CHARACTER = 4 };

static bool obey_mark(TextDecoder *decoder, Error *error)
{
    const char *bytes = buffer_text(&decoder->pending);
    decoder->begun = true;
    if (strncmp(bytes, "\ufeff", 3) == 0) {
        buffer_consume(&decoder->pending, 3);
    } else if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0) {
        decoder->converter = iconv_open("UTF-8", "UTF-16");
        decoder->is_utf16 = (intptr_t)decoder->converter != -1;
        if (!decoder->is_utf16) return FAIL_ERRNO(error, "UTF-16", "convert");
    }
    return true;
}

/* Moves the whole characters that `pending` begins with. */
static void convert(TextDecoder *decoder, Buffer *text)
{
    Buffer *pending = &decoder->pending;
    size_t left = pending->size;
    if (decoder->is_utf16) {
        size_t room = 2 * left;
        char *from = pending->data, *to = buffer_extend(text, room);
        if (!to) return;
        iconv(decoder->converter, &from, &left, &to, &room);
        buffer_truncate(text, text->size - room);
    } else {
        left -= utf8_valid_length(pending->data, pending->size);
        buffer_append(text, pending->data, pending->size - left);
    }
    buffer_consume(pending, pending->size - left);
}

bool text_decode(TextDecoder *decoder, const char *bytes, size_t size, Buffer *text, Error *error)
{
    Buffer *pending = &decoder->pending;
    buffer_append(pending, bytes, size);
    if (!buffer_check(pending, error)) return false;
    if (size && !decoder->begun && pending->size < LONGEST_CHARACTER) return true;
    if (!decoder->begun && !obey_mark(decoder, error)) return false;
    size_t before = text->size;
    convert(decoder, text);
    if (!buffer_check(text, error)) return false;
    size_t end = before + strlen(buffer_text(text) + before);
    bool has_nul = end < text->size;
    buffer_truncate(text, end);
    if (!has_nul && pending->size < (size ? LONGEST_CHARACTER : 1)) return true;
    if (has_nul) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "not UTF-8 text, since it has a NUL byte; remove that, or save the file as "
                    "text in UTF-8");
    }
    if (decoder->is_utf16)
        return FAIL(error, ASR_ERROR_FORMAT, "damaged UTF-16; save the file again, as UTF-8");
    return FAIL(error, ASR_ERROR_FORMAT,
                "not UTF-8 text; save the file as UTF-8 (\"CSV UTF-8\" in a spreadsheet), or "
                "convert it with iconv");
}

void text_decoder_free(TextDecoder *decoder)
{
    if (decoder->is_utf16) iconv_close(decoder->converter);
    buffer_free(&decoder->pending);
    *decoder = (TextDecoder){0};
}

static size_t last_line(const char *text)
{
    size_t line = 1;
    for (; (text = strpbrk(text, "\r\n")); text++) line += *text == '\n' || text[1] != '\n';
    return line;
}

static bool fail_too_large(const char *path, size_t limit, Error *error)
{
    bool in_megabytes = limit >= 1000000;
    return FAIL(error, ASR_ERROR_FORMAT, "%s: larger than the limit of %zu %s; give a smaller file",
                path, in_megabytes ? limit / 1000000 : limit, in_megabytes ? "MB" : "bytes");
}

static bool read_stream(FILE *stream, const char *path, size_t limit, TextDecoder *decoder,
                        Buffer *text, Error *error)
{
    struct stat status;
    if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)status.st_size > limit)
        return fail_too_large(path, limit, error);
    char block[1 << 16];
    for (size_t total = 0, size = 1; size;) {
        size = feof(stream) ? 0 : fread(block, 1, sizeof block, stream);
        if (ferror(stream)) return FAIL_ERRNO(error, path, "read");
        total += size;
        if (total > limit) return fail_too_large(path, limit, error);
        if (!text_decode(decoder, block, size, text, error)) {
            error_prefix(error, "%s:%zu", path, last_line(buffer_text(text)));
            return false;
        }
    }
    return true;
}

bool text_file_read(const char *path, size_t limit, Buffer *text, Error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) return FAIL_ERRNO(error, path, "open");
    TextDecoder decoder = {0};
    bool ok = read_stream(stream, path, limit, &decoder, text, error);
    text_decoder_free(&decoder);
    fclose(stream);
    return ok;
}

bool text_file_parse(const char *bytes, size_t size, const char *name, size_t limit, Buffer *text,
                     Error *error)
{
    if (size > limit) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s: larger than the limit of %zu MB; divide it", name,
                    limit / 1000000);
    }
    TextDecoder decoder = {0};
    bool ok = (!size || text_decode(&decoder, bytes, size, text, error)) &&
              text_decode(&decoder, "", 0, text, error);
    if (!ok) error_prefix(error, "%s", name);
    text_decoder_free(&decoder);
    return ok && (buffer_extend(text, 0) || FAIL_MEMORY(error));
}
