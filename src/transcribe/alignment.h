/* When each token of a window's text is spoken, from the model's alignment heads. */
#ifndef ASR_TRANSCRIBE_ALIGNMENT_H
#define ASR_TRANSCRIBE_ALIGNMENT_H

#include "transcribe/slot.h"

typedef struct {
    int count;
    int32_t tokens[MAX_HYPOTHESIS_LENGTH]; /* text only */
    float probabilities[MAX_HYPOTHESIS_LENGTH];
    int frames[MAX_HYPOTHESIS_LENGTH + 1]; /* where each starts, and where the last ends */
} Alignment;

/* Fills in the probabilities and frames, by feeding the tokens to a slot whose search is over.
 * Overwrites the batch. */
void align_tokens(Slot *slot, Batch *batch, Context *context, Alignment *alignment);

/* Dynamic time warping: follows the path of greatest total through gains[rows][columns], from the
 * first cell to the last, and gives the column at which it enters each row. Overwrites `gains`. */
void warp_path(float *gains, int rows, int columns, int *entries);

#endif
