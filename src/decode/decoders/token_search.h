/* The attention decoder's search, a token at each step, which the joint decoder shares. */
#ifndef ASR_DECODE_DECODERS_TOKEN_SEARCH_H
#define ASR_DECODE_DECODERS_TOKEN_SEARCH_H

#include "decode/decoder.h"

#define TOKEN_SEARCH_OPTIONS " beam nbest seed phrases lm length-penalty attention "

/* These are parts of a Decoder. One that needs CTC scores its hypotheses with it too. */
bool token_search_begin(Slot *slot, Context *context, const Encoding *encoding);
void token_search_ask(Slot *slot, Batch *batch);
bool token_search_step(Slot *slot, Context *context);
bool token_search_finish(Slot *slot);

#endif
