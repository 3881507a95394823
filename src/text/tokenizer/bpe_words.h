/* Cuts text into the words that byte-level BPE merges within, by GPT-2's rule. */
#ifndef ASR_TEXT_TOKENIZER_BPE_WORDS_H
#define ASR_TEXT_TOKENIZER_BPE_WORDS_H

#include "base/error.h"

/* Read-only, so threads may share it. */
typedef struct BpeSplitter BpeSplitter;

/* Returns false, after setting the error, to stop. */
typedef bool BpeWordVisitor(void *user, const char *word, size_t size, Error *error);

BpeSplitter *bpe_splitter_create(Error *error);
void bpe_splitter_free(BpeSplitter *splitter);

/* Visits the words of UTF-8 text in order. Together they are the whole text. */
bool bpe_splitter_run(const BpeSplitter *splitter, const char *text, BpeWordVisitor *visit,
                      void *user, Error *error);

#endif
