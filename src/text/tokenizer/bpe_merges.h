/* The merge rules of byte-pair encoding, and their application to one word. */
#ifndef ASR_TEXT_TOKENIZER_BPE_MERGES_H
#define ASR_TEXT_TOKENIZER_BPE_MERGES_H

#include "base/error.h"

typedef struct {
    int32_t left, right, merged;
    uint32_t rank; /* from 1, lowest first; 0 marks a free slot */
} BpeMerge;

/* A hash table by pair. Threads may share it once it is filled. */
typedef struct {
    BpeMerge *slots;
    size_t mask;
    uint32_t count;
} BpeMerges;

bool bpe_merges_init(BpeMerges *merges, size_t capacity, Error *error);

/* Adds a rule that ranks after all those before it, replacing any for the same pair. */
void bpe_merges_add(BpeMerges *merges, int32_t left, int32_t right, int32_t merged);

/* Merges `*count` ids in place, lowest rank then leftmost first, in O(n log n). */
bool bpe_merges_apply(const BpeMerges *merges, int32_t *ids, size_t *count, Error *error);
void bpe_merges_free(BpeMerges *merges);

#endif
