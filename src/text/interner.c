#include "text/interner.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

enum { MOST_STRINGS = 1 << 30 };

const char *interner_get(const Interner *interner, int32_t number, size_t *size)
{
    const size_t *ends = (const size_t *)interner->ends.data;
    size_t start = number ? ends[number - 1] : 0;
    *size = ends[number] - start;
    return buffer_text(&interner->bytes) + start;
}

/* The string's slot, or the free one where it would go. */
static int32_t *find_slot(const Interner *interner, const void *bytes, size_t size)
{
    for (size_t at = random_mix_bytes(0, bytes, size);; at++) {
        int32_t *slot = &interner->slots[at & (interner->capacity - 1)];
        if (!*slot) return slot;
        size_t held_size = 0;
        const char *held = interner_get(interner, *slot - 1, &held_size);
        if (held_size == size && memcmp(held, bytes, size) == 0) return slot;
    }
}

static bool grow(Interner *interner, Error *error)
{
    if (interner->count >= MOST_STRINGS) return FAIL_MEMORY(error);
    size_t capacity = interner->capacity ? 2 * interner->capacity : 64;
    int32_t *slots = allocate(capacity, sizeof *slots, error);
    if (!slots) return false;
    free(interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
    for (int32_t number = 0; number < interner->count; number++) {
        size_t size = 0;
        const char *bytes = interner_get(interner, number, &size);
        *find_slot(interner, bytes, size) = number + 1;
    }
    return true;
}

int32_t interner_add(Interner *interner, const void *bytes, size_t size, Error *error)
{
    if (2 * (size_t)interner->count >= interner->capacity && !grow(interner, error)) return -1;
    int32_t *slot = find_slot(interner, bytes, size);
    if (*slot) return *slot - 1;
    buffer_append(&interner->bytes, bytes, size);
    buffer_append(&interner->ends, &interner->bytes.size, sizeof(size_t));
    if (!buffer_check(&interner->bytes, error) || !buffer_check(&interner->ends, error)) return -1;
    *slot = ++interner->count;
    return *slot - 1;
}

int32_t interner_find(const Interner *interner, const void *bytes, size_t size)
{
    return interner->count ? *find_slot(interner, bytes, size) - 1 : -1;
}

void interner_free(Interner *interner)
{
    buffer_free(&interner->bytes);
    buffer_free(&interner->ends);
    free(interner->slots);
    *interner = (Interner){0};
}
