#include "base/arena.h"

#include <stdint.h>
#include <sys/param.h>

#include "base/pages.h"

/* Untouched pages are free, so one large block nearly always serves. */
#define FIRST_BLOCK_SIZE ((size_t)256 << 20)

void *arena_push(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2) return NULL;
    size = roundup(size, 64);
    for (ArenaMark top = arena->top; top.block < ARENA_MAX_BLOCKS; top.block++, top.used = 0) {
        if (!arena->blocks[top.block].data) {
            size_t block_size = MAX(size, FIRST_BLOCK_SIZE << top.block / 2);
            arena->blocks[top.block].data = pages_reserve(block_size, PAGES_DENSE);
            if (!arena->blocks[top.block].data) return NULL;
            arena->blocks[top.block].size = block_size;
        }
        if (size <= arena->blocks[top.block].size - top.used) {
            arena->top = top;
            arena->top.used += size;
            return arena->blocks[top.block].data + top.used;
        }
    }
    return NULL;
}

void arena_pop_to(Arena *arena, ArenaMark mark)
{
    arena->top = mark;
}

void arena_free(Arena *arena)
{
    for (int i = 0; i < ARENA_MAX_BLOCKS; i++) {
        pages_release(arena->blocks[i].data, arena->blocks[i].size);
    }
    *arena = (Arena){0};
}
