/* The small steps between the speaker networks' products. Those networks run only on the CPU, a
 * thread to each input, so these are plain loops and not entries of a device. Like ops, they do
 * nothing after an error. */
#ifndef ASR_MODELS_SPEAKER_STEPS_H
#define ASR_MODELS_SPEAKER_STEPS_H

#include "ops/ops.h"

/* Row r of the result joins `taps` rows of x from `first + r * stride` on, with zeros for those
 * that x lacks. */
Tensor step_unfold(Context *context, Tensor x, int first, int rows, int taps, int stride);

/* In place, x becomes max(x, slope * x): ReLU for a slope of 0, and leaky ReLU above that. */
Tensor step_rectify(Tensor x, float slope);

/* The sum of each column over some rows, into sums[x.cols]. */
void step_sum_rows(Tensor x, int first, int count, float *sums);

static inline void step_add(float *restrict out, const float *restrict x, int count)
{
    for (int i = 0; i < count; i++) out[i] += x[i];
}

#endif
