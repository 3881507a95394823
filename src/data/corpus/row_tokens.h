/* The tokens of a corpus's rows. */
#ifndef ASR_DATA_CORPUS_ROW_TOKENS_H
#define ASR_DATA_CORPUS_ROW_TOKENS_H

#include "data/corpus/loader.h"

/* Every row's in turn. */
typedef struct {
    Buffer tokens;   /* of int32_t */
    size_t *offsets; /* [rows + 1] */
} TokenRows;

typedef struct {
    const Tokenizer *tokenizer;
    size_t rows;
    TokenRows texts, sources; /* the sources are empty for speech */
    size_t *counts;           /* how often each token of the vocabulary is in a source */
} RowTokens;

static inline Phrase token_row(const TokenRows *all, size_t row)
{
    return (Phrase){(const int32_t *)all->tokens.data + all->offsets[row],
                    (int)(all->offsets[row + 1] - all->offsets[row])};
}

/* Borrows the tokenizer. Call row_tokens_free even if this fails. */
bool row_tokens_init(RowTokens *all, const Manifest *manifest, const Tokenizer *tokenizer,
                     const LoaderSettings *settings, Error *error);
void row_tokens_free(RowTokens *all);

#endif
