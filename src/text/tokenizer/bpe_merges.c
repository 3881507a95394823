#include "text/tokenizer/bpe_merges.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"

enum { ABSORBED = -1 };

/* A word is a linked list over its ids, so that a merge moves nothing. */
typedef struct {
    const BpeMerges *merges;
    int32_t *ids;
    uint32_t count; /* also stands for "no neighbour" */
    uint32_t *next, *previous;
    uint64_t *heap; /* candidate pairs: rank in the high half, position in the low */
    size_t heap_size;
} BpeWord;

bool bpe_merges_init(BpeMerges *merges, size_t capacity, Error *error)
{
    size_t slots = 2;
    while (slots <= capacity + capacity / 4) slots *= 2;
    *merges = (BpeMerges){.slots = allocate(slots, sizeof(BpeMerge), error), .mask = slots - 1};
    return merges->slots != NULL;
}

void bpe_merges_free(BpeMerges *merges)
{
    free(merges->slots);
    *merges = (BpeMerges){0};
}

/* The pair's slot, or the free one where it would go. */
static BpeMerge *find_slot(const BpeMerges *merges, int32_t left, int32_t right)
{
    for (size_t at = random_mix((uint64_t)left, (uint64_t)right);; at++) {
        BpeMerge *slot = &merges->slots[at & merges->mask];
        if (!slot->rank || (slot->left == left && slot->right == right)) return slot;
    }
}

void bpe_merges_add(BpeMerges *merges, int32_t left, int32_t right, int32_t merged)
{
    *find_slot(merges, left, right) = (BpeMerge){left, right, merged, ++merges->count};
}

static const BpeMerge *merge_at(const BpeWord *word, uint32_t at)
{
    if (at == word->count || word->ids[at] == ABSORBED || word->next[at] == word->count)
        return NULL;
    const BpeMerge *slot = find_slot(word->merges, word->ids[at], word->ids[word->next[at]]);
    return slot->rank ? slot : NULL;
}

static void push_candidate(BpeWord *word, uint32_t position)
{
    const BpeMerge *merge = merge_at(word, position);
    if (!merge) return;
    uint64_t key = (uint64_t)merge->rank << 32 | position;
    size_t at = word->heap_size++;
    for (; at && key < word->heap[(at - 1) / 2]; at = (at - 1) / 2) {
        word->heap[at] = word->heap[(at - 1) / 2];
    }
    word->heap[at] = key;
}

static uint64_t pop_candidate(BpeWord *word)
{
    uint64_t *heap = word->heap, first = heap[0], last = heap[--word->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < word->heap_size; child = 2 * at + 1) {
        if (child + 1 < word->heap_size && heap[child + 1] < heap[child]) child++;
        if (last <= heap[child]) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return first;
}

static size_t merge_word(BpeWord *word)
{
    for (uint32_t at = 0; at < word->count; at++) {
        word->next[at] = at + 1;
        word->previous[at] = at ? at - 1 : word->count;
        push_candidate(word, at);
    }
    while (word->heap_size) {
        uint64_t key = pop_candidate(word);
        uint32_t at = (uint32_t)key;
        const BpeMerge *merge = merge_at(word, at);
        if (!merge || merge->rank != key >> 32) continue; /* an earlier merge changed the pair */
        word->ids[at] = merge->merged;
        word->ids[word->next[at]] = ABSORBED;
        word->next[at] = word->next[word->next[at]];
        if (word->next[at] != word->count) word->previous[word->next[at]] = at;
        push_candidate(word, word->previous[at]);
        push_candidate(word, at);
    }
    size_t kept = 0;
    for (uint32_t at = 0; at < word->count; at = word->next[at]) word->ids[kept++] = word->ids[at];
    return kept;
}

bool bpe_merges_apply(const BpeMerges *merges, int32_t *ids, size_t *count, Error *error)
{
    if (*count < 2) return true;
    if (*count > UINT32_MAX) return FAIL(error, ASR_ERROR_USAGE, "a word is longer than 4 GiB");
    BpeWord word = {.merges = merges, .ids = ids, .count = (uint32_t)*count};
    word.next = allocate(*count, sizeof *word.next, error);
    word.previous = allocate(*count, sizeof *word.previous, error);
    /* One candidate an id at first; each merge then takes one and adds at most two. */
    word.heap = allocate(2 * *count, sizeof *word.heap, error);
    bool ok = word.next && word.previous && word.heap;
    if (ok) *count = merge_word(&word);
    free(word.next);
    free(word.previous);
    free(word.heap);
    return ok;
}
