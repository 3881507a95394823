/* Sums of probabilities that are held as logarithms. */
#ifndef ASR_KERNELS_SCALAR_LOG_ADD_H
#define ASR_KERNELS_SCALAR_LOG_ADD_H

#include <math.h>

/* The sum needs a double, but the small correction does not. */
static inline double log_add(double a, double b)
{
    double gap = fabs(a - b), larger = a > b ? a : b;
    return gap < 17 ? larger + logf(1 + expf((float)-gap)) : larger;
}

/* Of at least one value. */
static inline float log_total(const float *x, int count)
{
    float peak = x[0], total = 0;
    for (int i = 1; i < count; i++) peak = x[i] > peak ? x[i] : peak;
    for (int i = 0; i < count; i++) total += expf(x[i] - peak);
    return peak + logf(total);
}

#endif
