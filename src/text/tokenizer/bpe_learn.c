#include "text/tokenizer/bpe_learn.h"

enum { NONE = -1, MOST_SYMBOLS = 500 * 1000 * 1000 };

/* Words are linked lists, so that a merge moves nothing. An absorbed symbol has the id NONE. */
typedef struct {
    int32_t id, previous, next;
    int64_t weight;
} BpeSymbol;

/* A place where a pair once began. Each pair's are listed from left to right. */
typedef struct {
    int32_t symbol, next;
} Occurrence;

typedef struct {
    int64_t count;
    int32_t first, last; /* occurrences */
} PairTally;

/* A pair's count only falls once it is in the heap, so a stale entry is put right when it leads. */
typedef struct {
    int64_t count;
    BpePair pair;
} MergeCandidate;

static PairTally *tally_of(const BpeTrainer *trainer, BpePair pair)
{
    return (PairTally *)trainer->tallies.data + interner_find(&trainer->pairs, &pair, sizeof pair);
}

static BpePair pair_at(const BpeTrainer *trainer, int32_t at)
{
    const BpeSymbol *symbols = (const BpeSymbol *)trainer->symbols.data;
    int32_t next = symbols[at].next;
    return (BpePair){symbols[at].id, next == NONE ? NONE : symbols[next].id};
}

static bool count_pair(BpeTrainer *trainer, int32_t at, int64_t weight, Error *error)
{
    BpePair pair = pair_at(trainer, at);
    int32_t number = interner_add(&trainer->pairs, &pair, sizeof pair, error);
    if (number < 0) return false;
    int32_t occurrence = (int32_t)(trainer->occurrences.size / sizeof(Occurrence));
    buffer_append(&trainer->occurrences, &(Occurrence){at, NONE}, sizeof(Occurrence));
    if ((size_t)number == trainer->tallies.size / sizeof(PairTally))
        buffer_append(&trainer->tallies, &(PairTally){0, occurrence, NONE}, sizeof(PairTally));
    if (!buffer_check(&trainer->occurrences, error) || !buffer_check(&trainer->tallies, error))
        return false;
    PairTally *tally = (PairTally *)trainer->tallies.data + number;
    if (tally->last != NONE)
        ((Occurrence *)trainer->occurrences.data)[tally->last].next = occurrence;
    tally->last = occurrence;
    tally->count += weight;
    return true;
}

bool bpe_trainer_add(BpeTrainer *trainer, int32_t id, bool starts_word, int64_t weight,
                     Error *error)
{
    int32_t at = (int32_t)(trainer->symbols.size / sizeof(BpeSymbol));
    if (at == MOST_SYMBOLS) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "the distinct words pass the limit of %d characters; use less text",
                    MOST_SYMBOLS);
    }
    BpeSymbol *symbol = buffer_extend(&trainer->symbols, sizeof *symbol);
    if (!symbol) return FAIL_MEMORY(error);
    *symbol = (BpeSymbol){id, starts_word ? NONE : at - 1, NONE, weight};
    if (starts_word) return true;
    symbol[-1].next = at;
    return count_pair(trainer, at - 1, weight, error);
}

static bool leads(MergeCandidate a, MergeCandidate b)
{
    if (a.count != b.count) return a.count > b.count;
    return a.pair.left != b.pair.left ? a.pair.left < b.pair.left : a.pair.right < b.pair.right;
}

static void heap_push(Buffer *storage, MergeCandidate candidate)
{
    size_t at = storage->size / sizeof candidate;
    if (!candidate.count || !buffer_extend(storage, sizeof candidate)) return;
    MergeCandidate *heap = (MergeCandidate *)storage->data;
    for (; at && leads(candidate, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = candidate;
}

static MergeCandidate heap_pop(Buffer *storage)
{
    size_t size = storage->size / sizeof(MergeCandidate) - 1, at = 0;
    MergeCandidate *heap = (MergeCandidate *)storage->data, first = heap[0], last = heap[size];
    for (size_t child = 1; child < size; child = 2 * at + 1) {
        child += child + 1 < size && leads(heap[child + 1], heap[child]);
        if (!leads(heap[child], last)) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    buffer_truncate(storage, size * sizeof last);
    return first;
}

bool bpe_trainer_take(BpeTrainer *trainer, BpePair *pair, int64_t *count, Error *error)
{
    for (; trainer->pairs_in_heap < trainer->pairs.count; trainer->pairs_in_heap++) {
        size_t size = 0;
        BpePair added =
            *(const BpePair *)interner_get(&trainer->pairs, trainer->pairs_in_heap, &size);
        heap_push(&trainer->heap, (MergeCandidate){tally_of(trainer, added)->count, added});
    }
    for (*count = 0; trainer->heap.size && !*count;) {
        MergeCandidate best = heap_pop(&trainer->heap);
        int64_t now = tally_of(trainer, best.pair)->count;
        if (now == best.count) {
            *pair = best.pair;
            *count = now;
        } else {
            heap_push(&trainer->heap, (MergeCandidate){now, best.pair});
        }
    }
    return buffer_check(&trainer->heap, error);
}

static bool merge_at(BpeTrainer *trainer, int32_t at, int32_t merged, Error *error)
{
    BpeSymbol *symbols = (BpeSymbol *)trainer->symbols.data;
    int32_t before = symbols[at].previous, second = symbols[at].next, after = symbols[second].next;
    int64_t weight = symbols[at].weight;
    if (before != NONE) tally_of(trainer, pair_at(trainer, before))->count -= weight;
    if (after != NONE) {
        tally_of(trainer, pair_at(trainer, second))->count -= weight;
        symbols[after].previous = at;
    }
    symbols[second].id = NONE;
    symbols[at].id = merged;
    symbols[at].next = after;
    return (before == NONE || count_pair(trainer, before, weight, error)) &&
           (after == NONE || count_pair(trainer, at, weight, error));
}

bool bpe_trainer_merge(BpeTrainer *trainer, BpePair pair, int32_t merged, Error *error)
{
    for (int32_t next = tally_of(trainer, pair)->first; next != NONE;) {
        Occurrence occurrence = ((const Occurrence *)trainer->occurrences.data)[next];
        BpePair now = pair_at(trainer, occurrence.symbol);
        if (now.left == pair.left && now.right == pair.right &&
            !merge_at(trainer, occurrence.symbol, merged, error))
            return false;
        next = occurrence.next;
    }
    return true;
}

void bpe_trainer_free(BpeTrainer *trainer)
{
    buffer_free(&trainer->symbols);
    buffer_free(&trainer->occurrences);
    interner_free(&trainer->pairs);
    buffer_free(&trainer->tallies);
    buffer_free(&trainer->heap);
    *trainer = (BpeTrainer){0};
}
