/* UTF-8, on utf8proc. */
#ifndef ASR_BASE_TEXT_UTF8_H
#define ASR_BASE_TEXT_UTF8_H

#include "base/buffer.h"

/* Reads the first character of `size` > 0 bytes and returns its length. An invalid byte has length
 * 1 and code -1. */
size_t utf8_next(const char *text, size_t size, int32_t *code);

/* How many bytes come before the first invalid one. */
size_t utf8_valid_length(const char *text, size_t size);
bool utf8_valid(const char *text, size_t size);

/* C0, DEL and C1, which a terminal may obey. */
bool utf8_is_control(int32_t code);

/* Overwrites control characters and invalid bytes with question marks. */
void utf8_make_printable(char *text);

/* Appends the bytes, with one U+FFFD for each run of invalid or NUL ones. */
void utf8_append_repaired(Buffer *out, const char *bytes, size_t size);

#endif
