/* Numbers distinct byte strings from 0, in the order that they first come. */
#ifndef ASR_TEXT_INTERNER_H
#define ASR_TEXT_INTERNER_H

#include "base/buffer.h"

/* Start from {0}. It keeps copies. Threads may share it once it is filled. */
typedef struct {
    Buffer bytes;
    Buffer ends;    /* of size_t: where each string ends in `bytes` */
    int32_t *slots; /* a hash table of numbers + 1 */
    size_t capacity;
    int32_t count;
} Interner;

/* The string's number, which is the old count if it is new; -1 on failure. */
int32_t interner_add(Interner *interner, const void *bytes, size_t size, Error *error);

/* -1 if it is not there. */
int32_t interner_find(const Interner *interner, const void *bytes, size_t size);

/* Not NUL-terminated, and valid until the next add. */
const char *interner_get(const Interner *interner, int32_t number, size_t *size);

void interner_free(Interner *interner);

#endif
