/* Finds the merges of byte-pair encoding, one at a time, in time proportional to the places where
 * each applies. */
#ifndef ASR_TEXT_TOKENIZER_BPE_LEARN_H
#define ASR_TEXT_TOKENIZER_BPE_LEARN_H

#include "text/interner.h"

typedef struct {
    int32_t left, right;
} BpePair;

/* Start from {0}. Add every symbol, then alternate between taking a pair and merging it. */
typedef struct {
    Buffer symbols, occurrences;
    Interner pairs;
    Buffer tallies; /* by number in `pairs` */
    Buffer heap;
    int32_t pairs_in_heap; /* those from this number on have yet to enter it */
} BpeTrainer;

/* Adds the next symbol of a word that occurs `weight` times. */
bool bpe_trainer_add(BpeTrainer *trainer, int32_t id, bool starts_word, int64_t weight,
                     Error *error);

/* Takes the commonest pair not yet taken; of equals, the one with the lowest ids. `*count` is 0 if
 * none is left. */
bool bpe_trainer_take(BpeTrainer *trainer, BpePair *pair, int64_t *count, Error *error);

/* Replaces a pair that was taken with a new id, from left to right. */
bool bpe_trainer_merge(BpeTrainer *trainer, BpePair pair, int32_t merged, Error *error);

void bpe_trainer_free(BpeTrainer *trainer);

#endif
