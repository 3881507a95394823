/* The one reader of the text that users give: UTF-8, or UTF-16 where a byte-order mark says so. It
 * gives valid UTF-8 with no NUL and no leading mark. */
#ifndef ASR_BASE_TEXT_TEXT_FILE_H
#define ASR_BASE_TEXT_TEXT_FILE_H

#include <iconv.h>

#include "base/buffer.h"

/* Fills an empty buffer from a file or a pipe of at most `limit` bytes. Then `text->data` is not
 * NULL. Free it even after a failure. */
bool text_file_read(const char *path, size_t limit, Buffer *text, Error *error);

/* The same for a file's bytes. Errors begin with `name`. */
bool text_file_parse(const char *bytes, size_t size, const char *name, size_t limit, Buffer *text,
                     Error *error);

/* For a text that is too large to hold. Start from {0}. */
typedef struct {
    Buffer pending; /* bytes that are not yet a whole character */
    bool begun, is_utf16;
    iconv_t converter;
} TextDecoder;

/* Appends what the next bytes complete; a `size` of 0 is the end. On failure `text` has gained all
 * that came before the fault, and the message names no place. */
bool text_decode(TextDecoder *decoder, const char *bytes, size_t size, Buffer *text, Error *error);
void text_decoder_free(TextDecoder *decoder);

#endif
