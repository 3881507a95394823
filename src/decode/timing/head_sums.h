/* Adds up the alignment heads' attention, as a probe shows them one by one. */
#ifndef ASR_DECODE_TIMING_HEAD_SUMS_H
#define ASR_DECODE_TIMING_HEAD_SUMS_H

#include "ops/context.h"

typedef struct {
    int rows, columns; /* tokens, and the encoder positions that hold real audio */
    int length;        /* of a row of scores, which may go on into padding */
    int count;         /* heads so far */
    float *weights;    /* [rows][columns]; what went to the padding is missing */
    float *gains;      /* the same, standardised across the tokens and smoothed over time */

    float *scratch;
    Kernels kernels;
} HeadSums;

/* In the context's arena. False after an error. */
bool head_sums_start(HeadSums *sums, Context *context, int rows, int columns, int length);

/* An AttentionProbe's function, whose `user` is the sums. */
void head_sums_add(void *user, float *scores);

#endif
