/* Counting tokens as they pass, as continuous integrate-and-fire does (Dong and Xu, 2020). */
#include <math.h>
#include <string.h>

#include "kernels/scalar/log_add.h"
#include "ops/heads.h"

#define COUNT_OFFSET (-2.0f) /* so that an untrained count is about right for speech */

static float tokens_at(float energy)
{
    return (float)log_add(0, energy + COUNT_OFFSET);
}

float *op_count(Context *context, Tensor energies, Sequences frames, float *totals)
{
    float *counts = op_output(context, energies);
    for (int s = 0; counts && s < frames.count; s++) {
        totals[s] = 0;
        for (int t = frames.offsets[s]; t < frames.offsets[s + 1]; t++) {
            float tokens = tokens_at(counts[t]);
            counts[t] = totals[s] + tokens / 2;
            totals[s] += tokens;
        }
    }
    return counts;
}

/* Adds the gradient to `slope`. */
static double huber(float miss, float weight, float *slope)
{
    float held = fmaxf(fminf(miss, 1), -1);
    *slope += weight * held;
    return weight * held * (miss - held / 2);
}

double op_count_loss(Context *context, Tensor energies, Sequences frames, Sequences texts,
                     const CtcSpan *spans, float weight)
{
    float *totals = context_push(context, frames.count * sizeof *totals);
    float *slopes = context_push(context, tensor_size(energies));
    const float *values = op_output(context, energies);
    const float *counts = totals ? op_count(context, energies, frames, totals) : NULL;
    if (!counts || !values || !slopes) return 0;
    memset(slopes, 0, tensor_size(energies));
    double loss = 0;
    for (int s = 0; s < frames.count; s++) {
        int first = frames.offsets[s], tokens = sequence_length(texts, s);
        float later = 0; /* the gradient from the counts after a frame */
        loss += huber(totals[s] - (float)tokens, 1, &later);
        for (int i = 0; spans && i < tokens; i++) {
            CtcSpan span = spans[texts.offsets[s] + i];
            int t = first + (span.begin + span.end - 1) / 2;
            if (span.end)
                loss += huber(counts[t] - ((float)i + 0.5f), 1 / (float)tokens, &slopes[t]);
        }
        for (int t = frames.offsets[s + 1] - 1; t >= first; t--) {
            float own = slopes[t];
            slopes[t] = (later + own / 2) / (1 + expf(-values[t] - COUNT_OFFSET));
            later += own;
        }
    }
    op_add_gradient(context, energies, slopes, weight);
    return loss;
}
