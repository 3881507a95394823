/* The kinds of tokenizer.json that we read. */
#ifndef ASR_TEXT_TOKENIZER_KIND_H
#define ASR_TEXT_TOKENIZER_KIND_H

#include "base/json.h"

/* U+2581, which stands for a space. */
#define SENTENCEPIECE_SPACE "\xe2\x96\x81"

/* What its BPE begins from. SentencePiece's is over characters too. */
typedef enum { TOKENS_OF_BYTES, TOKENS_OF_CHARACTERS, TOKENS_OF_SENTENCEPIECE } TokenizerKind;

/* Refuses any other kind by name. */
bool tokenizer_kind_check(const json_t *root, TokenizerKind *kind, Error *error);

#endif
