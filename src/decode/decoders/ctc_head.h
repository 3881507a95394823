/* What a model's CTC head says about one window. */
#ifndef ASR_DECODE_DECODERS_CTC_HEAD_H
#define ASR_DECODE_DECODERS_CTC_HEAD_H

#include "decode/model.h"

/* Start from {0}. Its storage is kept from one window to the next. */
typedef struct {
    CtcOutput output; /* only the blank and text tokens are possible */
    CtcPrefixes prefixes;
    Buffer logprobs, scratch;
} CtcHead;

/* Runs the head on one encoded window, and starts `width` prefixes. Returns false if its output is
 * not finite. Other failures go to the context. */
bool ctc_head_run(CtcHead *head, Context *context, const Model *model, Tensor encoded, int width);
void ctc_head_free(CtcHead *head);

#endif
