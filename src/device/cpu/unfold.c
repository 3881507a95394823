#include <string.h>

#include "device/cpu/cpu.h"

/* Values that lie together in x, and `step` apart in the result. */
typedef struct {
    size_t from, to;
    int count, step;
} UnfoldRun;

static int output_bins(const UnfoldCall *call)
{
    return call->bins ? howmany(call->bins, call->stride) : 1;
}

/* What one tap in time gives to one output time and bin. Empty where it reads padding. */
static UnfoldRun run_of(const UnfoldCall *call, int sequence, int time, int bin, int tap)
{
    int taps = call->taps,
        frame = (time - call->out_sequences.offsets[sequence]) * call->stride + tap - taps / 2;
    if (frame < 0 || frame >= sequence_length(call->x_sequences, sequence)) return (UnfoldRun){0};
    size_t from = (size_t)(call->x_sequences.offsets[sequence] + frame) * call->x.cols;
    size_t to = ((size_t)time * output_bins(call) + bin) * call->out.cols;
    if (!call->bins) return (UnfoldRun){from, to + tap, call->x.cols, taps};

    int channels = call->out.cols / (taps * taps), lowest = bin * call->stride - taps / 2;
    int first = MAX(lowest, 0), end = MIN(lowest + taps, call->bins);
    return (UnfoldRun){from + first * channels, to + (tap * taps + first - lowest) * channels,
                       (end - first) * channels, 1};
}

static void move_time(const UnfoldCall *call, int sequence, int time, bool backward)
{
    for (int bin = 0, bins = output_bins(call); bin < bins; bin++) {
        for (int tap = 0; tap < call->taps; tap++) {
            UnfoldRun run = run_of(call, sequence, time, bin, tap);
            if (backward) {
                float *restrict x = call->x.grad + run.from;
                for (int i = 0; i < run.count; i++)
                    x[i] += call->out.grad[run.to + (size_t)i * run.step];
            } else {
                float *restrict out = call->out.data + run.to;
                for (int i = 0; i < run.count; i++)
                    out[(size_t)i * run.step] = call->x.data[run.from + i];
            }
        }
    }
}

static int time_count(const UnfoldCall *call)
{
    return call->out_sequences.offsets[call->out_sequences.count];
}

static void unfold_times(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const UnfoldCall *call = argument;
    int sequence = 0, bins = output_bins(call);
    for (int time = task * ROWS_PER_TASK; time < task_end(task, time_count(call)); time++) {
        while (time >= call->out_sequences.offsets[sequence + 1]) sequence++;
        memset(tensor_row(call->out, time * bins), 0, sizeof(float) * bins * call->out.cols);
        move_time(call, sequence, time, false);
    }
}

void cpu_unfold(Device *device, const UnfoldCall *call)
{
    cpu_run(device, unfold_times, call, howmany(time_count(call), ROWS_PER_TASK));
}

/* A task is a whole sequence, since neighbouring outputs read the same input. */
static void fold_sequence(const Cpu *cpu, const void *argument, int sequence, void *scratch)
{
    (void)cpu, (void)scratch;
    const UnfoldCall *call = argument;
    const int *times = call->out_sequences.offsets + sequence;
    for (int time = times[0]; time < times[1]; time++) move_time(call, sequence, time, true);
}

void cpu_unfold_backward(Device *device, const UnfoldCall *call)
{
    cpu_run(device, fold_sequence, call, call->out_sequences.count);
}
