/* A stack of temporary memory. Its blocks are kept for reuse, so repeated work allocates nothing.
 */
#ifndef ASR_BASE_ARENA_H
#define ASR_BASE_ARENA_H

#include <stddef.h>

enum { ARENA_MAX_BLOCKS = 64 };

typedef struct {
    int block;
    size_t used;
    size_t device_blocks, device_used; /* see DeviceStack */
} ArenaMark;

/* Start from {0}. */
typedef struct {
    struct {
        char *data;
        size_t size;
    } blocks[ARENA_MAX_BLOCKS];
    ArenaMark top;
} Arena;

/* Unwritten, and aligned to 64 bytes. NULL if memory has run out. */
void *arena_push(Arena *arena, size_t size);

/* Frees all that was pushed since `arena->top` was `mark`. The bytes stay until the next push,
 * and through it if that is for no more than they were pushed with. */
void arena_pop_to(Arena *arena, ArenaMark mark);

void arena_free(Arena *arena);

#endif
