/* The inside of a Tokenizer, which tokenizer_load.c fills and tokenizer.c reads. */
#ifndef ASR_TEXT_TOKENIZER_TABLES_H
#define ASR_TEXT_TOKENIZER_TABLES_H

#include "text/interner.h"
#include "text/tokenizer/bpe_merges.h"
#include "text/tokenizer/bpe_words.h"
#include "text/tokenizer/kind.h"
#include "text/tokenizer/tokenizer.h"

typedef struct {
    uint32_t start, size; /* in Tokenizer.bytes */
    bool in_vocabulary, special;
} TokenEntry;

struct Tokenizer {
    TokenEntry *tokens; /* by id */
    size_t size, capacity;
    Buffer bytes;
    Buffer added; /* of int32_t ids */
    BpeMerges merges;
    TokenizerKind kind;

    /* Over bytes. */
    int32_t byte_ids[256]; /* -1 where the vocabulary lacks the byte */
    BpeSplitter *splitter;
    bool add_prefix_space;

    /* Over characters. */
    Interner characters;
    Buffer character_ids; /* of int32_t, by number in `characters` */
    int32_t unknown;
};

#endif
