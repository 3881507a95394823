/* A byte-level BPE as transformers' slow tokenizers save it: vocab.json and merges.txt, with the
 * added tokens in tokenizer_config.json or added_tokens.json. */
#ifndef ASR_TEXT_TOKENIZER_PARTS_H
#define ASR_TEXT_TOKENIZER_PARTS_H

#include "base/json.h"

#define VOCABULARY_NAME "vocab.json"

bool tokenizer_parts_are_in(const char *folder);

/* The content of the tokenizer.json that means the same, which is not yet checked. */
json_t *tokenizer_parts_join(const char *folder, Error *error);

/* Adds an entry to its "added_tokens". */
bool tokenizer_parts_add(json_t *root, json_int_t id, const char *content, bool special,
                         Error *error);

#endif
