#include "search/pointer.h"

#include "kernels/scalar/log_add.h"

#define LEAST_PROBABILITY 1e-30f

Copyable copyable_in_phrases(const PhraseTree *tree, int node, int32_t *room)
{
    Boost next[MAX_BOOSTS] = {0};
    phrase_tree_boosts(tree, node, 0, next);
    int count = 0;
    for (int i = 0; i < next[1].count; i++) room[count++] = next[1].tokens[i];
    int depth = count ? MIN(tree->nodes[node].depth, POINTER_DEPTHS - 1) : 0;
    /* Within a phrase, a new one would dilute what the list says. */
    for (int i = 0; !tree->nodes[node].unearned && i < next[0].count; i++) {
        if (!boost_find(next[1], next[0].tokens[i])) room[count++] = next[0].tokens[i];
    }
    return (Copyable){room, count, true, depth};
}

void pointer_share(float *scores, Copyable items)
{
    float total = log_total(scores, items.count + 1);
    for (int i = 0; i <= items.count; i++) scores[i] = expf(scores[i] - total);
}

void pointer_mix(const float *logits, int vocabulary, const float *shares, Copyable items,
                 float *out, int width)
{
    float total = log_total(logits, vocabulary);
    for (int v = 0; v < width; v++)
        out[v] =
            v < vocabulary ? shares[items.count] * expf(logits[v] - total) + LEAST_PROBABILITY : 0;
    for (int i = 0; i < items.count; i++) out[items.tokens[i]] += shares[i];
    for (int v = 0; v < width; v++) out[v] = logf(out[v]);
}

/* With r each choice's part of P(target), a score's gradient is its share - r, and the logits get
 * the sentinel's r times that of cross-entropy. */
double pointer_loss(float *logits, int vocabulary, float *shares, Copyable items, int32_t target)
{
    float total = log_total(logits, vocabulary);
    float generated = target < vocabulary ? shares[items.count] * expf(logits[target] - total) : 0;
    float whole = generated + LEAST_PROBABILITY;
    for (int i = 0; i < items.count; i++) whole += items.tokens[i] == target ? shares[i] : 0;
    for (int i = 0; i < items.count; i++)
        shares[i] -= items.tokens[i] == target ? shares[i] / whole : 0;
    shares[items.count] -= generated / whole;
    for (int v = 0; v < vocabulary; v++)
        logits[v] = generated / whole * (expf(logits[v] - total) - (float)(v == target));
    return -logf(whole);
}
