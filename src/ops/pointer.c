#include <string.h>

#include "ops/heads.h"

double op_pointer_loss(Context *context, const Pointing *pointing, float weight)
{
    int vocabulary = pointing->logits.cols, keys = pointing->scores.cols;
    float *logits = op_output(context, pointing->logits),
          *scores = op_output(context, pointing->scores),
          *sentinels = op_output(context, pointing->sentinels);
    float *shares = context_push(context, (keys + 1) * sizeof *shares);
    if (!logits || !scores || !sentinels || !shares) return 0;
    double loss = 0;
    for (size_t r = 0; r < (size_t)pointing->logits.rows; r++) {
        Copyable items = pointing->items[r];
        float *row = scores + r * keys, *depths = sentinels + r * POINTER_DEPTHS;
        for (int i = 0; i < items.count; i++) shares[i] = row[copyable_key(items, i)];
        shares[items.count] = depths[items.depth];
        pointer_share(shares, items);
        loss +=
            pointer_loss(logits + r * vocabulary, vocabulary, shares, items, pointing->targets[r]);
        memset(row, 0, keys * sizeof *row);
        memset(depths, 0, POINTER_DEPTHS * sizeof *depths);
        for (int i = 0; i < items.count; i++) row[copyable_key(items, i)] = shares[i];
        depths[items.depth] = shares[items.count];
    }
    op_add_gradient(context, pointing->logits, logits, weight);
    op_add_gradient(context, pointing->scores, scores, weight);
    op_add_gradient(context, pointing->sentinels, sentinels, weight);
    return loss;
}
