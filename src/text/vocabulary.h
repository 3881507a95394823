/* The vocabularies of our own models. */
#ifndef ASR_TEXT_VOCABULARY_H
#define ASR_TEXT_VOCABULARY_H

/* Every one begins with these. Batches have no padding, so PAD also serves as CTC's blank. */
enum { TOKEN_PAD, TOKEN_UNK, TOKEN_BOS, TOKEN_EOS, FIRST_TEXT_TOKEN };

#endif
