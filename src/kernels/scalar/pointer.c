#include "kernels/scalar/pointer.h"

#include "kernels/scalar/log_add.h"

#define LEAST_PROBABILITY 1e-30f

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
