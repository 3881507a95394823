#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

#include "base/pages.h"

/* Untouched pages are free, so one large block nearly always serves. */
#define FIRST_BLOCK_SIZE ((size_t)256 << 20)

/* Under a limit they are not, so a block is a quarter of those before it, or this much. */
#define SMALLEST_BLOCK_SIZE ((size_t)2 << 20)

/* Replaces a block that holds nothing. */
static bool renew_block(Arena *arena, int block, size_t size, bool limited)
{
    size_t before = 0;
    for (int i = 0; i < block; i++) before += arena->blocks[i].size;
    size =
        MAX(size, limited ? MAX(SMALLEST_BLOCK_SIZE, before / 4) : FIRST_BLOCK_SIZE << block / 2);
    pages_release(arena->blocks[block].data, arena->blocks[block].size);
    arena->blocks[block].data = pages_reserve(size, PAGES_DENSE);
    arena->blocks[block].size = arena->blocks[block].data ? size : 0;
    return arena->blocks[block].data;
}

void *arena_push(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2) return NULL;
    size = roundup(size, 64);
    for (ArenaMark top = arena->top; top.block < ARENA_MAX_BLOCKS; top.block++, top.used = 0) {
        bool absent = !arena->blocks[top.block].data;
        if (absent || (!top.used && size > arena->blocks[top.block].size)) {
            bool limited = pages_limit() < SIZE_MAX;
            if ((absent || limited) && !renew_block(arena, top.block, size, limited)) return NULL;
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
