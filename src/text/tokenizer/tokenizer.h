/* BPE from a tokenizer.json: over bytes, as Whisper has it, or over characters, as vocabulary.h
 * or SentencePiece writes it. Read-only once loaded, so threads may share it. */
#ifndef ASR_TEXT_TOKENIZER_TOKENIZER_H
#define ASR_TEXT_TOKENIZER_TOKENIZER_H

#include "base/buffer.h"

#define TOKENIZER_MAX_SIZE (1 << 20)

typedef struct Tokenizer Tokenizer;

/* Refuses, by name, any setting that would give other ids than the `tokenizers` library does.
 * SentencePiece's normaliser is taken to be NFKC. */
Tokenizer *tokenizer_load(const char *path, Error *error);

/* The same for the content of such a file. Errors begin with `name`. */
Tokenizer *tokenizer_parse(const char *json, size_t size, const char *name, Error *error);

/* Before it is shared: makes a token that can be decoded, and returns its id, or -1. */
int32_t tokenizer_add(Tokenizer *tokenizer, const char *text, Error *error);

/* Accepts NULL. */
void tokenizer_free(Tokenizer *tokenizer);

/* The highest id + 1. */
int tokenizer_size(const Tokenizer *tokenizer);

/* What a character that it lacks becomes; -1 over bytes. */
int32_t tokenizer_unknown(const Tokenizer *tokenizer);

/* The id of an added token such as "<|notimestamps|>", or -1. */
int tokenizer_find_added(const Tokenizer *tokenizer, const char *content);

/* Appends int32_t ids for UTF-8 text, or nothing on failure. Added tokens are never matched:
 * "<|en|>" in the text is six ordinary characters. Over characters, the text is first spaced as in
 * spaced_words.h, and a character that the vocabulary lacks becomes its unknown token. */
bool tokenizer_encode(const Tokenizer *tokenizer, const char *text, Buffer *ids, Error *error);

/* The token's bytes, which may be part of a character and are not NUL-terminated. Never NULL. The
 * size is 0 for special and unknown ids. Whisper's files do not mark timestamps as special, so
 * those have bytes, such as "<|0.02|>". */
const char *tokenizer_bytes(const Tokenizer *tokenizer, int32_t id, size_t *size);

/* The same, with the content of special tokens too. */
const char *tokenizer_content(const Tokenizer *tokenizer, int32_t id, size_t *size);

#endif
