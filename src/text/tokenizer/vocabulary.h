/* The vocabularies of our own models. */
#ifndef ASR_TEXT_TOKENIZER_VOCABULARY_H
#define ASR_TEXT_TOKENIZER_VOCABULARY_H

#include "base/buffer.h"

/* Every one begins with these. Batches have no padding, so PAD also serves as CTC's blank. */
enum { TOKEN_PAD, TOKEN_UNK, TOKEN_BOS, TOKEN_EOS, FIRST_TEXT_TOKEN };

/* Appends a tokenizer.json that both tokenizer_load and the `tokenizers` library read. It has every
 * character of the UTF-8 texts, then BPE merges until there are `size` tokens in all or no pair
 * occurs twice. A size of 0 means characters alone. The order of the texts does not matter.
 *
 * Every word is encoded with a space before it, so n characters make at most n + 1 tokens. */
bool vocabulary_learn(const char *const *texts, size_t count, int size, Buffer *json, Error *error);

/* The same where only the first `merged` texts count towards merges. */
bool vocabulary_learn_partly(const char *const *texts, size_t count, size_t merged, int size,
                             Buffer *json, Error *error);

#endif
