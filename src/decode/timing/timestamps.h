/* Tokens that name a time, in a model that writes them. */
#ifndef ASR_DECODE_TIMING_TIMESTAMPS_H
#define ASR_DECODE_TIMING_TIMESTAMPS_H

#include "decode/model.h"

/* The frame that a timestamp names, or -1 for any other token. */
int timestamp_frame(const Model *model, int32_t token);

/* Whether the token at `at` opens a segment, straight after one that closes another. */
bool timestamp_opens(const Model *model, const int32_t *tokens, int at);

#endif
