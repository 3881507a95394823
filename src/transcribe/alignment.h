/* When each token of a window's text is spoken, from CTC or the alignment heads. */
#ifndef ASR_TRANSCRIBE_ALIGNMENT_H
#define ASR_TRANSCRIBE_ALIGNMENT_H

#include "transcribe/slot.h"

typedef struct {
    int count;
    int32_t tokens[MAX_HYPOTHESIS_LENGTH]; /* text only */
    float probabilities[MAX_HYPOTHESIS_LENGTH];
    int frames[MAX_HYPOTHESIS_LENGTH + 1]; /* where each starts, and where the last ends */
    int gaps[MAX_HYPOTHESIS_LENGTH];       /* the silent frames between each and the next */
} Alignment;

/* Fills in the rest from the tokens, in a slot whose search is over. Overwrites the batch. */
void align_tokens(Slot *slot, Batch *batch, Context *context, Alignment *alignment);

/* Fills a zeroed out[count + 1][columns] with the alignment heads' mean attention over the first
 * encoder positions, as the decoder predicts each token and then the end. Overwrites the
 * batch. */
void average_attention(Slot *slot, Batch *batch, Context *context, const int32_t *tokens, int count,
                       int columns, float *out);

/* Dynamic time warping: follows the path of greatest total through gains[rows][columns], from the
 * first cell to the last, and gives the column at which it enters each row. Overwrites `gains`. */
void warp_path(float *gains, int rows, int columns, int *entries);

#endif
