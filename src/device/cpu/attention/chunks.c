/* Soft attention behind a monotonic stop: over a chunk (Chiu and Raffel, 2018), or over all that
 * came before (Arivazhagan et al., 2019). In doubles, whose range lets one row's chunks share a
 * maximum. */
#include <math.h>

#include "device/cpu/attention/maps.h"

enum { ROW_ARRAYS = 6 };

/* With E = exp(scores), a chunk's total Z[k], and c[k] = stops[k] / Z[k]: out[j] = E[j] C[j], where
 * C[j] sums c over the chunks that hold j. */
typedef struct {
    double *terms, *totals, *shares, *held, *spare, *means;
    int length, width;
} ChunkRow;

/* out[i] sums x over i and the width - 1 places that are `step` behind it. A running sum would
 * lose small terms to the large ones that it subtracts. */
static void sum_chunks(const ChunkRow *row, const double *x, int step, double *out)
{
    int first = step > 0 ? 0 : row->length - 1;
    double running = 0;
    for (int n = 0, i = first; n < row->length; n++, i += step) {
        out[i] = running += x[i];
        if (n < row->width) continue;
        out[i] = 0;
        for (int k = 0; k < row->width; k++) out[i] += x[i - k * step];
    }
}

static ChunkRow weigh_row(const Cpu *cpu, const float *stops, const float *scores, int length,
                          int width, double *scratch)
{
    enum { LOWEST_EXPONENT = -500 };
    ChunkRow row = {scratch,
                    scratch + length,
                    scratch + 2 * length,
                    scratch + 3 * length,
                    scratch + 4 * length,
                    scratch + 5 * length,
                    length,
                    width};
    double peak = cpu->kernels.maximum(scores, length);
    for (int j = 0; j < length; j++) row.terms[j] = exp(MAX(LOWEST_EXPONENT, scores[j] - peak));
    sum_chunks(&row, row.terms, 1, row.totals);
    for (int k = 0; k < length; k++) row.shares[k] = stops[k] / row.totals[k];
    sum_chunks(&row, row.shares, -1, row.held);
    return row;
}

/* With g the gradient of out, a stop's is the mean m[k] of g over its chunk, and a score's is
 * E[j] (g[j] C[j] - the sum of c m over the chunks that hold j). */
static void row_backward(const ChunkRow *row, const float *above, float *of_stops, float *of_scores)
{
    for (int j = 0; j < row->length; j++) row->spare[j] = above[j] * row->terms[j];
    sum_chunks(row, row->spare, 1, row->means);
    for (int k = 0; k < row->length; k++) {
        row->means[k] /= row->totals[k];
        if (of_stops) of_stops[k] += (float)row->means[k];
        row->spare[k] = row->shares[k] * row->means[k];
    }
    sum_chunks(row, row->spare, -1, row->means);
    for (int j = 0; of_scores && j < row->length; j++)
        of_scores[j] += flush((float)(row->terms[j] * (above[j] * row->held[j] - row->means[j])));
}

/* A task is all the heads that share a stop. */
static void spread_stops(const Cpu *cpu, const ChunkCall *call, int task, double *scratch,
                         bool backward)
{
    int sequence = task / call->stops.heads, group = task % call->stops.heads;
    int served = call->out.heads / call->stops.heads;
    HeadMap stops = head_map(&call->stops, sequence, group);
    for (int head = group * served; head < (group + 1) * served; head++) {
        HeadMap scores = head_map(&call->scores, sequence, head);
        HeadMap out = head_map(&call->out, sequence, head);
        for (int r = 0; r < out.rows; r++) {
            ChunkRow row = weigh_row(cpu, row_of(stops.values, r), row_of(scores.values, r),
                                     out.length, call->width, scratch);
            if (backward) {
                row_backward(&row, row_of(out.grad, r),
                             stops.grad.data ? row_of(stops.grad, r) : NULL,
                             scores.grad.data ? row_of(scores.grad, r) : NULL);
                continue;
            }
            for (int j = 0; j < out.length; j++)
                row_of(out.values, r)[j] = flush((float)(row.terms[j] * row.held[j]));
        }
    }
}

static void spread_forward(const Cpu *cpu, const void *call, int task, void *scratch)
{
    spread_stops(cpu, call, task, scratch, false);
}

static void spread_backward(const Cpu *cpu, const void *call, int task, void *scratch)
{
    spread_stops(cpu, call, task, scratch, true);
}

static bool run(Device *device, CpuTask *task, const ChunkCall *call)
{
    if (!cpu_reserve_scratch(device, ROW_ARRAYS * sizeof(double) * map_longest(&call->out)))
        return false;
    cpu_run(device, task, call, call->out.queries.count * call->stops.heads);
    return true;
}

bool cpu_chunk(Device *device, const ChunkCall *call)
{
    return run(device, spread_forward, call);
}

bool cpu_chunk_backward(Device *device, const ChunkCall *call)
{
    return run(device, spread_backward, call);
}
