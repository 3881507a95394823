#include <math.h>

#include "ops/ops.h"

CrossEntropy op_cross_entropy(Context *context, Tensor logits, const int32_t *targets,
                              float smoothing, float weight)
{
    CrossEntropyCall call = {logits, targets, smoothing, weight,
                             .losses = context_push(context, logits.rows * sizeof(float))};
    call.predictions = context_push(context, logits.rows * sizeof(int32_t));
    if (context_ok(context))
        context_require_memory(context,
                               context->device->table->cross_entropy(context->device, &call));
    if (!context_ok(context)) return (CrossEntropy){0};
    CrossEntropy result = {0, call.predictions};
    for (int r = 0; r < logits.rows; r++) result.loss += call.losses[r];
    return result;
}

CtcLoss op_ctc(Context *context, Tensor logits, Sequences frames, const int32_t *tokens,
               Sequences texts, int32_t blank, float weight, CtcSpan *spans)
{
    CtcCall call = {logits,
                    frames,
                    texts,
                    tokens,
                    blank,
                    weight,
                    context_push(context, frames.count * sizeof(float)),
                    spans};
    if (context_ok(context))
        context_require_memory(context, context->device->table->ctc(context->device, &call));
    CtcLoss result = {.each = context_ok(context) ? call.losses : NULL};
    for (int s = 0; context_ok(context) && s < frames.count; s++) {
        if (call.losses[s] == INFINITY) {
            result.skipped++;
        } else {
            result.loss += call.losses[s];
        }
    }
    return result;
}

double op_squared_error(Context *context, Tensor x, Tensor wanted)
{
    float *values = op_output(context, x);
    const float *targets = op_output(context, wanted);
    if (!values || !targets) return 0;
    double sum = 0;
    for (size_t i = 0; i < tensor_size(x) / sizeof *values; i++) {
        float difference = values[i] - targets[i];
        sum += (double)difference * difference;
        values[i] = 2 * difference / (float)x.cols;
    }
    if (x.grad) context->device->table->copy(context->device, x.grad, values, tensor_size(x));
    return sum / x.cols;
}
