/* The outcome of one attempt at a window. */
#ifndef ASR_DECODE_RESULT_H
#define ASR_DECODE_RESULT_H

#include "decode/model.h"

typedef struct {
    Hypothesis hypotheses[MAX_HYPOTHESES]; /* best first */
    int count;
    bool unfinished; /* the best ran out of tokens */
    double temperature, avg_logprob, compression_ratio, no_speech_prob;
} DecodeResult;

/* Fills in the average log-probability and the compression ratio of the best hypothesis. */
bool result_measure(DecodeResult *result, const Model *model, Error *error);

#endif
