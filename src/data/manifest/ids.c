#include "data/manifest/ids.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

/* The limits on files keep sizes and numbers within 32 bits. */
struct IdEntry {
    const char *id; /* NULL in a free slot */
    uint32_t size, hash, number;
};

static IdEntry entry_of(TextSpan id, size_t number)
{
    uint64_t hash = random_mix_bytes(0, id.data, id.size);
    return (IdEntry){id.data, (uint32_t)id.size, (uint32_t)hash, (uint32_t)number};
}

/* The slot that holds the id, or the free one where it belongs. */
static IdEntry *slot_of(const IdIndex *index, IdEntry wanted)
{
    for (size_t at = wanted.hash;; at++) {
        IdEntry *slot = &index->entries[at & (index->capacity - 1)];
        if (!slot->id) return slot;
        if (slot->hash != wanted.hash || slot->size != wanted.size) continue;
        if (memcmp(slot->id, wanted.id, wanted.size) == 0) return slot;
    }
}

static bool grow(IdIndex *index, Error *error)
{
    IdIndex grown = {.count = index->count, .capacity = index->capacity ? 2 * index->capacity : 64};
    grown.entries = allocate(grown.capacity, sizeof *grown.entries, error);
    if (!grown.entries) return false;
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->entries[i].id) *slot_of(&grown, index->entries[i]) = index->entries[i];
    }
    free(index->entries);
    *index = grown;
    return true;
}

bool id_index_add(IdIndex *index, TextSpan id, size_t number, size_t *earlier, Error *error)
{
    if (4 * index->count >= 3 * index->capacity && !grow(index, error)) return false;
    IdEntry entry = entry_of(id, number), *slot = slot_of(index, entry);
    *earlier = slot->id ? slot->number : ID_ABSENT;
    if (!slot->id) {
        *slot = entry;
        index->count++;
    }
    return true;
}

size_t id_index_find(const IdIndex *index, TextSpan id)
{
    if (!index->count) return ID_ABSENT;
    const IdEntry *slot = slot_of(index, entry_of(id, 0));
    return slot->id ? slot->number : ID_ABSENT;
}

void id_index_free(IdIndex *index)
{
    free(index->entries);
    *index = (IdIndex){0};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80);
}

bool id_names_recording(TextSpan word)
{
    static const char *const endings[] = {".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".mp4"};
    const char *dot = word.size ? memrchr(word.data, '.', word.size) : NULL;
    size_t size = dot ? (size_t)(word.data + word.size - dot) : 0;
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++) {
        if (size == strlen(endings[i]) && strncasecmp(dot, endings[i], size) == 0) return true;
    }
    return false;
}

Looks id_looks(TextSpan word)
{
    size_t digits = 0, hyphens = 0, beyond_ascii = 0;
    bool letters = false, code = false, padded = false;
    for (size_t i = 0; i < word.size; i++) {
        char c = word.data[i];
        bool begins_number = is_digit(c) && (i == 0 || !is_digit(word.data[i - 1]));
        padded |= begins_number && c == '0' && i + 1 < word.size && is_digit(word.data[i + 1]);
        code |= letters && is_digit(c);
        letters |= is_letter(c);
        digits += is_digit(c);
        hyphens += c == '-' && i > 0 && i + 1 < word.size;
        beyond_ascii += (c & 0x80) != 0;
    }
    if (id_names_recording(word) || (span_has_any(word, "_") && (letters || digits)))
        return LOOKS_ID;
    if (!digits) return hyphens ? LOOKS_COMPOUND : LOOKS_WORD;
    if (span_has_any(word, ",:$%") || (!letters && span_has_any(word, "."))) return LOOKS_NUMBER;
    if (padded || (hyphens >= 2 && (code || !letters))) return LOOKS_ID;
    /* Chinese and Japanese have no spaces, so their first "word" is a whole clause. */
    if (beyond_ascii && !is_digit(word.data[word.size - 1])) return LOOKS_WORD;
    if (!code) return LOOKS_NUMBER;
    bool initial = word.data[0] >= 'a' && word.data[0] <= 'z' && digits == word.size - 1;
    return initial || span_starts_with(word, "utt") ? LOOKS_ID : LOOKS_CODE;
}
