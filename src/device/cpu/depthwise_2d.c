#include <string.h>

#include "device/cpu/cpu.h"

/* A task is one time of the result. */
static void filter_time(const Cpu *cpu, const void *argument, int time, void *scratch)
{
    (void)cpu, (void)scratch;
    const Depthwise2dCall *call = argument;
    int sequence = 0, channels = call->weight.cols, bins = call->x.cols / channels;
    while (time >= call->out_sequences.offsets[sequence + 1]) sequence++;
    int earliest = 2 * (time - call->out_sequences.offsets[sequence]) - PLANAR_TAPS / 2;
    float *out = tensor_row(call->out, time);
    for (int lowest = -PLANAR_TAPS / 2; lowest + 1 < bins; lowest += 2, out += channels) {
        memcpy(out, call->bias.data, tensor_size(call->bias));
        for (int tap = 0; tap < PLANAR_TAPS * PLANAR_TAPS; tap++) {
            int frame = earliest + tap / PLANAR_TAPS, bin = lowest + tap % PLANAR_TAPS;
            if (frame < 0 || frame >= sequence_length(call->x_sequences, sequence) || bin < 0 ||
                bin >= bins)
                continue;
            const float *x = tensor_row(call->x, call->x_sequences.offsets[sequence] + frame);
            add_float_products(out, tensor_row(call->weight, tap), x + bin * channels, channels);
        }
    }
}

void cpu_depthwise_2d(Device *device, const Depthwise2dCall *call)
{
    cpu_run(device, filter_time, call, call->out.rows);
}
