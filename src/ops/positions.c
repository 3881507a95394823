#include <math.h>

#include "ops/ops.h"

Tensor op_sinusoids_at(Context *context, const float *positions, int count, int width)
{
    float *values = context_push(context, sizeof *values * count * width);
    int half = width / 2;
    for (int i = 0; values && i < half; i++) {
        float frequency = powf(10000, -(float)i / (float)half);
        for (int r = 0; r < count; r++) {
            float *row = values + (size_t)r * width;
            sincosf(positions[r] * frequency, &row[i], &row[half + i]);
        }
    }
    return op_input(context, values, count, width);
}

Tensor op_sinusoids(Context *context, const int32_t *positions, int count, int width)
{
    float *places = context_push(context, count * sizeof *places);
    for (int r = 0; places && r < count; r++) places[r] = (float)positions[r];
    return places ? op_sinusoids_at(context, places, count, width)
                  : (Tensor){.rows = count, .cols = width};
}

Tensor op_distance_sinusoids(Context *context, int longest, int width)
{
    int count = 2 * longest - 1, half = width / 2;
    float *values = context_push(context, sizeof *values * count * width);
    for (int i = 0; values && i < half; i++) {
        float frequency = powf(10000, -(float)i / (float)half);
        for (int distance = 0; distance < longest; distance++) {
            float *behind = values + (size_t)(longest - 1 - distance) * width + 2 * i;
            float *ahead = values + (size_t)(longest - 1 + distance) * width + 2 * i;
            sincosf((float)distance * frequency, &behind[0], &behind[1]);
            ahead[0] = -behind[0];
            ahead[1] = behind[1];
        }
    }
    return op_input(context, values, count, width);
}

static void rotate_backward(Context *context, const void *call)
{
    context->device->table->rotate_backward(context->device, call);
}

Tensor op_rotate(Context *context, Tensor x, Tensor sinusoids)
{
    RotateCall call = {x, sinusoids, context_tensor(context, x.rows, x.cols, x.grad)};
    if (!context_ok(context)) return call.out;
    context->device->table->rotate(context->device, &call);
    context_record(context, call.out, rotate_backward, &call, sizeof call);
    return call.out;
}
