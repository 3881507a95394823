#include <string.h>

#include "device/cpu/cpu.h"

enum { ALL_TAPS = PLANAR_TAPS * PLANAR_TAPS };

/* The bins of one time of the result for which a tap reads inside x. Each reads two bins further.
 */
typedef struct {
    size_t out, x; /* the first cells */
    int bins;
} TapRun;

static TapRun run_of(const Depthwise2dCall *call, int sequence, int time, int tap)
{
    int channels = call->weight.cols, shift = tap % PLANAR_TAPS - PLANAR_TAPS / 2;
    int frame =
        2 * (time - call->out_sequences.offsets[sequence]) + tap / PLANAR_TAPS - PLANAR_TAPS / 2;
    if (frame < 0 || frame >= sequence_length(call->x_sequences, sequence)) return (TapRun){0};
    int first = shift < 0, lowest = 2 * first + shift;
    size_t row = (size_t)call->x_sequences.offsets[sequence] + frame;
    int end = MIN(howmany(call->x.cols / channels - shift, 2), call->out.cols / channels);
    return (TapRun){(size_t)time * call->out.cols + (size_t)first * channels,
                    row * call->x.cols + (size_t)lowest * channels, end - first};
}

/* A task is one time of the result. */
static void filter_time(const Cpu *cpu, const void *argument, int time, void *scratch)
{
    (void)cpu, (void)scratch;
    const Depthwise2dCall *call = argument;
    int sequence = 0, channels = call->weight.cols;
    while (time >= call->out_sequences.offsets[sequence + 1]) sequence++;
    for (int column = 0; column < call->out.cols; column += channels)
        memcpy(tensor_row(call->out, time) + column, call->bias.data, tensor_size(call->bias));
    for (int tap = 0; tap < ALL_TAPS; tap++) {
        TapRun run = run_of(call, sequence, time, tap);
        for (size_t at = 0; run.bins > 0; run.bins--, at += channels) {
            add_float_products(call->out.data + run.out + at, tensor_row(call->weight, tap),
                               call->x.data + run.x + 2 * at, channels);
        }
    }
}

void cpu_depthwise_2d(Device *device, const Depthwise2dCall *call)
{
    cpu_run(device, filter_time, call, call->out.rows);
}

static void input_gradient(const Cpu *cpu, const void *argument, int sequence, void *scratch)
{
    (void)cpu, (void)scratch;
    const Depthwise2dCall *call = argument;
    const int *times = call->out_sequences.offsets + sequence;
    int channels = call->weight.cols;
    for (int time = times[0]; time < times[1]; time++) {
        for (int tap = 0; tap < ALL_TAPS; tap++) {
            TapRun run = run_of(call, sequence, time, tap);
            for (size_t at = 0; run.bins > 0; run.bins--, at += channels) {
                add_float_products(call->x.grad + run.x + 2 * at, tensor_row(call->weight, tap),
                                   call->out.grad + run.out + at, channels);
            }
        }
    }
}

/* A task is a tap. The one after the last sums the bias's gradient. */
static void parameter_gradient(const Cpu *cpu, const void *argument, int tap, void *scratch)
{
    (void)cpu, (void)scratch;
    const Depthwise2dCall *call = argument;
    int channels = call->weight.cols;
    if (tap == ALL_TAPS) {
        size_t cells = tensor_size(call->out) / sizeof(float);
        for (size_t at = 0; call->bias.grad && at < cells; at += channels)
            add_floats(call->bias.grad, call->out.grad + at, channels);
        return;
    }
    for (int time = 0, sequence = 0; call->weight.grad && time < call->out.rows; time++) {
        while (time >= call->out_sequences.offsets[sequence + 1]) sequence++;
        TapRun run = run_of(call, sequence, time, tap);
        for (size_t at = 0; run.bins > 0; run.bins--, at += channels) {
            add_float_products(tensor_grad_row(call->weight, tap), call->x.data + run.x + 2 * at,
                               call->out.grad + run.out + at, channels);
        }
    }
}

void cpu_depthwise_2d_backward(Device *device, const Depthwise2dCall *call)
{
    if (call->x.grad) cpu_run(device, input_gradient, call, call->x_sequences.count);
    cpu_run(device, parameter_gradient, call, ALL_TAPS + 1);
}
