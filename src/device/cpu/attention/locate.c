/* Location-aware attention (Chorowski et al., 2015). */
#include <string.h>

#include "device/cpu/attention/maps.h"

void add_location(const float *filter, int taps, const float *before, int length, float *scores)
{
    int half = taps / 2;
    for (int j = 0; !before && j < MIN(half + 1, length); j++)
        scores[j] += LOCATION_GAIN * filter[half - j];
    for (int t = 0; before && t < taps; t++) {
        float tap = LOCATION_GAIN * filter[t];
        for (int j = MAX(half - t, 0), end = MIN(length, length + half - t); j < end; j++)
            scores[j] += tap * before[j + t - half];
    }
}

static void locate_head(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)scratch;
    const LocateCall *call = argument;
    int sequence = task / call->out.heads, head = task % call->out.heads;
    HeadMap scores = head_map(&call->scores, sequence, head);
    HeadMap out = head_map(&call->out, sequence, head);
    for (int r = 0; r < out.rows; r++) {
        float *row = row_of(out.values, r);
        memcpy(row, row_of(scores.values, r), out.length * sizeof *row);
        add_location(tensor_row(call->filters, head), call->filters.cols,
                     r ? row_of(out.values, r - 1) : NULL, out.length, row);
        softmax_row(&cpu->kernels, row, out.length);
    }
}

void cpu_locate(Device *device, const LocateCall *call)
{
    cpu_run(device, locate_head, call, call->out.queries.count * call->out.heads);
}

/* A row's slopes go to the filter, and to the row before it, whose turn comes next. */
static void filter_backward(const LocateCall *call, int head, HeadMap out, int row)
{
    int taps = call->filters.cols, half = taps / 2;
    const float *filter = tensor_row(call->filters, head), *slopes = row_of(out.grad, row);
    float *of_filter = call->filters.grad ? tensor_grad_row(call->filters, head) : NULL;
    if (!row) {
        for (int j = 0; of_filter && j < MIN(half + 1, out.length); j++)
            of_filter[half - j] += LOCATION_GAIN * slopes[j];
        return;
    }
    const float *before = row_of(out.values, row - 1);
    float *of_before = row_of(out.grad, row - 1);
    for (int j = 0; j < out.length; j++) {
        int first = MAX(half - j, 0), end = MIN(taps, out.length + half - j);
        float slope = LOCATION_GAIN * slopes[j];
        for (int t = first; t < end; t++) of_before[j + t - half] += slope * filter[t];
        for (int t = first; of_filter && t < end; t++) of_filter[t] += slope * before[j + t - half];
    }
}

/* Through the softmax, the slopes are P (dP - sum(P dP)). A task is a head of every sequence, since
 * they share its filter. */
static void locate_head_backward(const Cpu *cpu, const void *argument, int head, void *scratch)
{
    (void)cpu, (void)scratch;
    const LocateCall *call = argument;
    for (int sequence = 0; sequence < call->out.queries.count; sequence++) {
        HeadMap scores = head_map(&call->scores, sequence, head);
        HeadMap out = head_map(&call->out, sequence, head);
        for (int r = out.rows - 1; r >= 0; r--) {
            const float *weights = row_of(out.values, r);
            float *slopes = row_of(out.grad, r), expected = 0;
            for (int j = 0; j < out.length; j++) expected += weights[j] * slopes[j];
            for (int j = 0; j < out.length; j++)
                slopes[j] = flush(weights[j] * (slopes[j] - expected));
            if (scores.grad.data) add_floats(row_of(scores.grad, r), slopes, out.length);
            filter_backward(call, head, out, r);
        }
    }
}

void cpu_locate_backward(Device *device, const LocateCall *call)
{
    cpu_run(device, locate_head_backward, call, call->out.heads);
}
