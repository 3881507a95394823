#include "ops/regression.h"

#include <math.h>

#include "kernels/scalar/log_add.h"

/* Replaces x with the loss's slope there. */
static float loss_of(Regression kind, float *x, float y)
{
    float value = *x, miss = value - y;
    switch (kind) {
    case REGRESSION_ABSOLUTE:
        *x = copysignf(1, miss);
        return fabsf(miss);
    case REGRESSION_SQUARED:
        *x = 2 * miss;
        return miss * miss;
    case REGRESSION_POISSON:
        *x = expf(value) - y;
        return *x - y * (value - logf(y));
    case REGRESSION_LOGISTIC:
        *x = y > 0 ? -y / (1 + expf(value)) : 1 / (1 + expf(-value));
        return (float)(y > 0 ? y * log_add(0, -value) : log_add(0, value));
    }
    return NAN;
}

double op_regression(Context *context, Tensor x, const float *targets, Regression kind,
                     float weight)
{
    ArenaMark mark = context->arena.top;
    float *values = op_output(context, x);
    if (!values) return 0;
    double sum = 0;
    for (size_t i = 0; i < tensor_size(x) / sizeof *values; i++)
        sum += loss_of(kind, &values[i], targets[i]);
    op_add_gradient(context, x, values, weight);
    arena_pop_to(&context->arena, mark);
    return sum;
}
