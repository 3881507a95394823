/* Growing storage. */
#ifndef ASR_BASE_BUFFER_H
#define ASR_BASE_BUFFER_H

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Bytes with a NUL after them. Start from {0}. Once memory runs out, appends do nothing and
 * `failed` stays set, so a caller checks once, at the end. */
typedef struct {
    char *data; /* NULL before the first append */
    size_t size, capacity;
    bool failed;
} Buffer;

/* Adds `size` unwritten bytes and returns them, or NULL. */
void *buffer_extend(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Keeps the first `size` bytes. */
void buffer_truncate(Buffer *buffer, size_t size);

/* Drops the first `size` bytes. */
void buffer_consume(Buffer *buffer, size_t size);

/* Never NULL. */
const char *buffer_text(const Buffer *buffer);

bool buffer_check(const Buffer *buffer, Error *error);

/* Hands the text over to the caller, who frees it, and empties the buffer. */
char *buffer_take(Buffer *buffer, Error *error);
void buffer_free(Buffer *buffer);

/* A new string, which the caller frees. */
char *text_format(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Zeroed, and never NULL for a count of 0. */
void *allocate(size_t count, size_t size, Error *error);

/* Makes room for `needed` items in a malloc'd array. `items` is the address of its pointer. */
bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size, Error *error);

#endif
