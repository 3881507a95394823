#include <math.h>

#include "device/cpu/cpu.h"

/* A fixed number of parts, so that a sum is the same for any number of threads. */
enum { PARTS = 64, SMALLEST_PART = 4096, CHAINS = 8 };

static size_t part_size(size_t count)
{
    return MAX(howmany(count, PARTS), SMALLEST_PART);
}

typedef struct {
    const float *values;
    size_t count;
    double *sums;
} Squares;

static void sum_part(const Cpu *cpu, const void *argument, int part, void *scratch)
{
    (void)cpu, (void)scratch;
    const Squares *call = argument;
    size_t i = part * part_size(call->count), end = MIN(i + part_size(call->count), call->count);
    double chains[CHAINS] = {0};
    for (; i + CHAINS <= end; i += CHAINS) {
        for (int c = 0; c < CHAINS; c++)
            chains[c] += (double)call->values[i + c] * call->values[i + c];
    }
    for (; i < end; i++) chains[0] += (double)call->values[i] * call->values[i];
    for (int c = 0; c < CHAINS; c++) call->sums[part] += chains[c];
}

double cpu_sum_of_squares(Device *device, const float *values, size_t count)
{
    double sums[PARTS] = {0}, sum = 0;
    cpu_run(device, sum_part, &(Squares){values, count, sums},
            (int)howmany(count, part_size(count)));
    for (int part = 0; part < PARTS; part++) sum += sums[part];
    return sum;
}

/* Moments that decay into subnormal numbers would make every step slow. */
static float without_dust(float x)
{
    return (x + 0x1p-90f) - 0x1p-90f;
}

static void update_part(const Cpu *cpu, const void *argument, int part, void *scratch)
{
    (void)cpu, (void)scratch;
    const AdamCall call = *(const AdamCall *)argument;
    float *restrict values = call.state.values, *restrict gradients = call.state.gradients;
    float *restrict first = call.state.first_moments, *restrict second = call.state.second_moments;
    size_t size = part_size(call.state.count), end = MIN((part + 1) * size, call.state.count);
    for (size_t i = part * size; i < end; i++) {
        float g = gradients[i] * call.gradient_scale;
        first[i] = without_dust(call.beta1 * first[i] + (1 - call.beta1) * g);
        second[i] = without_dust(call.beta2 * second[i] + (1 - call.beta2) * g * g);
        values[i] =
            values[i] * call.shrink -
            call.step * first[i] / (sqrtf(second[i]) * call.second_correction + call.epsilon);
        gradients[i] = 0;
    }
}

void cpu_adam(Device *device, const AdamCall *call)
{
    cpu_run(device, update_part, call,
            (int)howmany(call->state.count, part_size(call->state.count)));
}
