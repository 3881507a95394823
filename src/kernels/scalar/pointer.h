/* A pointer-generator (See et al., 2017) whose gate is a sentinel (Merity et al., 2017). One
 * softmax shares the probability between the items that may be copied and the sentinel, whose share
 * goes to the model's own distribution. */
#ifndef ASR_KERNELS_SCALAR_POINTER_H
#define ASR_KERNELS_SCALAR_POINTER_H

#include <stdbool.h>
#include <stdint.h>

/* The sentinel has a score for each depth in a phrase, up to so many, since a long match is a
 * reason to trust the list. */
enum { POINTER_DEPTHS = 8 };

/* What one row may copy. */
typedef struct {
    const int32_t *tokens; /* which may repeat, and may lie beyond the vocabulary */
    int count;
    bool by_token; /* an item's key is its token's; else that of its place */
    int depth;     /* below POINTER_DEPTHS */
} Copyable;

static inline int copyable_key(Copyable items, int index)
{
    return items.by_token ? items.tokens[index] : index;
}

/* Turns scores[items.count + 1], with the sentinel's last, into their shares. */
void pointer_share(float *scores, Copyable items);

/* out[width] gets the mixture's log-probabilities, where width >= vocabulary. */
void pointer_mix(const float *logits, int vocabulary, const float *shares, Copyable items,
                 float *out, int width);

/* Returns -log P(target), and replaces the logits and the shares with its gradients at the logits
 * and the scores. */
double pointer_loss(float *logits, int vocabulary, float *shares, Copyable items, int32_t target);

#endif
