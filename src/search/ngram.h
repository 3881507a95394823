/* An n-gram language model with back-off, over words. Probabilities are base-10 logarithms, as in
 * its file. Once it is built, threads may share it. */
#ifndef ASR_SEARCH_NGRAM_H
#define ASR_SEARCH_NGRAM_H

#include "base/error.h"

enum { MAX_NGRAM_ORDER = 8 };

/* A word is a hash of its characters, and an n-gram a hash of its words, so no text is kept. */
typedef uint64_t WordKey;

#define EMPTY_WORD ((WordKey)1)

WordKey word_key_extend(WordKey key, int32_t character);
WordKey word_key_of(const char *text, size_t size);

typedef struct {
    uint64_t key; /* 0 where there is none */
    float logprob, backoff;
} NgramEntry;

/* Start from {0}. */
typedef struct {
    NgramEntry *entries;
    size_t count, capacity;
    int order;
    bool has_capitals, has_small_letters; /* among its words */
} NgramModel;

/* The latest word comes first. */
typedef struct {
    WordKey words[MAX_NGRAM_ORDER - 1];
    int count;
} NgramHistory;

/* `words` are in the order of the text. */
bool ngram_add(NgramModel *model, const WordKey *words, int count, float logprob, float backoff,
               Error *error);

/* Also notes the word's case, and each of its beginnings. */
bool ngram_add_word(NgramModel *model, const char *text, size_t size, float logprob, float backoff,
                    Error *error);
void ngram_free(NgramModel *model);

bool ngram_knows(const NgramModel *model, WordKey word);

/* The highest probability of a word alone among those that begin so; -INFINITY if none does. */
double ngram_best_beginning(const NgramModel *model, WordKey beginning);

NgramHistory ngram_sentence_start(void);
WordKey ngram_sentence_end(void);
WordKey ngram_unknown(void);

/* Scores the word, and adds it to the history. One that the model lacks is <unk>, which has -100 if
 * the model lacks that too. */
double ngram_step(const NgramModel *model, NgramHistory *history, WordKey word);

#endif
