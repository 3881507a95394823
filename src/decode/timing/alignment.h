/* When each token of a window's text is spoken, from CTC, the decoder, or dynamic time warping
 * (DTW) over the alignment heads. */
#ifndef ASR_DECODE_TIMING_ALIGNMENT_H
#define ASR_DECODE_TIMING_ALIGNMENT_H

#include "decode/slot.h"
#include "frontend/features/speech_range.h"

typedef struct {
    int count;
    int32_t tokens[MAX_HYPOTHESIS_LENGTH]; /* text only */
    float probabilities[MAX_HYPOTHESIS_LENGTH];
    int frames[MAX_HYPOTHESIS_LENGTH + 1]; /* where each starts, and where the last ends */
    int gaps[MAX_HYPOTHESIS_LENGTH];       /* the silent frames between each and the next */

    /* Only from cross-attention: the frame that each attends to most, and its share on the speech
     * there.
     */
    bool has_peaks;
    int peaks[MAX_HYPOTHESIS_LENGTH];
    float focus[MAX_HYPOTHESIS_LENGTH];
    bool continues_word[MAX_HYPOTHESIS_LENGTH]; /* set by the guard's caller, like the next two */
    int lengths[MAX_HYPOTHESIS_LENGTH]; /* the frames that each may take to say; 0 for punctuation
                                         */
    bool unfinished;                    /* the text ran out of tokens */
    const float *gains;                 /* [count + 1][columns], in the context's arena */
    int columns, stride;
} Alignment;

/* Fills in the rest from the tokens, in a slot whose search is over. Overwrites the batch, and
 * leaves the arena for the caller to pop. */
void align_tokens(Slot *slot, Batch *batch, Context *context, Alignment *alignment);

/* The log-probability, among text tokens, of each from `first` on, as the attention decoder is fed
 * them. Overwrites the batch. */
void score_tokens(Slot *slot, Batch *batch, Context *context, const int32_t *tokens, int count,
                  int first, float *logprobs);

/* A decoder's own ways to do that: by feeding the text to it again, or by the slot's emissions. */
void align_by_decoder(Slot *slot, Batch *batch, Context *context, Alignment *alignment);
void align_by_emissions(Slot *slot, Batch *batch, Context *context, Alignment *alignment);

/* Sets the gaps of tokens that a decoder has placed, each in one position of `stride` frames. */
void alignment_mark_pauses(Alignment *alignment, int stride);

/* Times tokens `first` to `end` - 1 of an alignment by attention anew, within some of its frames
 * and counting from the first of those. */
void alignment_part(const Alignment *whole, int first, int end, FrameRange frames, Context *context,
                    Alignment *part);

/* Fills a zeroed out[count + 1][columns] with the alignment heads' mean attention over the first
 * encoder positions, as the decoder predicts each token and then the end. Overwrites the
 * batch. */
void average_attention(Slot *slot, Batch *batch, Context *context, const int32_t *tokens, int count,
                       int columns, float *out);

/* Dynamic time warping: follows the path of greatest total through gains[rows][columns], from the
 * first cell to the last, and gives the column at which it enters each row. Overwrites `gains`. */
void warp_path(float *gains, int rows, int columns, int *entries);

#endif
