#include "base/buffer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *allocate(size_t count, size_t size, Error *error)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) error_set(error, ASR_ERROR_MEMORY, "out of memory");
    return memory;
}

bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size, Error *error)
{
    if (needed <= *capacity) return true;
    size_t grown = *capacity + *capacity / 2 + 16;
    if (grown < needed) grown = needed;
    void *memory = NULL;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, grown, item_size);
    if (!memory) return FAIL_MEMORY(error);
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}

void *buffer_extend(Buffer *buffer, size_t size)
{
    Error ignored;
    buffer->failed =
        buffer->failed || size >= SIZE_MAX - buffer->size ||
        !array_reserve(&buffer->data, &buffer->capacity, buffer->size + size + 1, 1, &ignored);
    if (buffer->failed || !buffer->data) return NULL;
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size)
{
    void *end = buffer_extend(buffer, size);
    if (end && size) memcpy(end, bytes, size);
}

void buffer_append_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        buffer->failed = true;
        return;
    }
    buffer_append(buffer, text, (size_t)size);
    free(text);
}

void buffer_truncate(Buffer *buffer, size_t size)
{
    if (size >= buffer->size) return;
    buffer->size = size;
    buffer->data[size] = '\0';
}

void buffer_consume(Buffer *buffer, size_t size)
{
    if (!size) return;
    memmove(buffer->data, buffer->data + size, buffer->size - size);
    buffer_truncate(buffer, buffer->size - size);
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

bool buffer_check(const Buffer *buffer, Error *error)
{
    return !buffer->failed || FAIL_MEMORY(error);
}

char *buffer_take(Buffer *buffer, Error *error)
{
    buffer_extend(buffer, 0);
    char *text = NULL;
    if (buffer_check(buffer, error)) {
        text = buffer->data;
        buffer->data = NULL;
    }
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}

char *text_format(Error *error, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size >= 0) return text;
    error_set(error, ASR_ERROR_MEMORY, "out of memory");
    return NULL;
}
