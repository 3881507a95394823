/* What the decoders share that are not autoregressive, and fill in many tokens at once. */
#ifndef ASR_DECODE_DECODERS_PARALLEL_H
#define ASR_DECODE_DECODERS_PARALLEL_H

#include "decode/decoder.h"
#include "decode/encoder.h"
#include "search/refinement.h"

typedef struct ParallelPass {
    Slot *slot;
    Context *context;
    int passes;
    bool remasks;    /* see Refinement */
    bool fixed_row;  /* the decoder gets no tokens, and ends its text with EOS */
    double expected; /* NAN, or a length that is trusted to about a token */
    /* Optional: changes the logits of the masked cells. */
    Tensor (*adjust)(const struct ParallelPass *pass, Tensor logits, const int32_t *cells);
    const void *user;
    bool finite; /* its own */
} ParallelPass;

/* The most tokens that the decoder's positions hold. */
int parallel_longest(const Slot *slot);

void draft_mask_all(Draft *draft, int length);

/* Fills in the drafts, and makes them the slot's hypotheses and emissions. False if the model's
 * output is not finite. */
bool parallel_decode(ParallelPass *pass, Draft *drafts, int draft_count, TokenCount count);

#endif
