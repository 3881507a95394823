/* Tokens that stand for the characters of one text that a vocabulary lacks, so that they can be
 * copied. */
#ifndef ASR_TEXT_TOKENIZER_STAND_INS_H
#define ASR_TEXT_TOKENIZER_STAND_INS_H

#include "text/tokenizer/tokenizer.h"

enum { STAND_INS = 64 };

/* The character of each, in the order of their first use. Start from {0}. */
typedef struct {
    char characters[STAND_INS][5];
    int count;
} StandIns;

/* Like tokenizer_encode, for our own vocabularies. An unknown character becomes the vocabulary's
 * size plus its place among the stand-ins, and more than there are is an error. */
bool stand_ins_encode(StandIns *stand_ins, const Tokenizer *tokenizer, const char *text,
                      Buffer *ids, Error *error);

/* Appends the tokens' text. */
void stand_ins_decode(const StandIns *stand_ins, const Tokenizer *tokenizer, const int32_t *ids,
                      int count, Buffer *text);

#endif
