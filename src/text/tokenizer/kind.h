/* The kinds of tokenizer.json that we read. */
#ifndef ASR_TEXT_TOKENIZER_KIND_H
#define ASR_TEXT_TOKENIZER_KIND_H

#include "base/json.h"

/* Tells BPE over characters from BPE over bytes, and refuses anything else by name. */
bool tokenizer_kind_check(const json_t *root, bool *over_characters, Error *error);

#endif
