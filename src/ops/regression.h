/* Losses on real values. They are sums, and add `weight` times their gradient to that of x. */
#ifndef ASR_OPS_REGRESSION_H
#define ASR_OPS_REGRESSION_H

#include "ops/ops.h"

typedef enum {
    REGRESSION_ABSOLUTE, /* |x - y| */
    REGRESSION_SQUARED,  /* (x - y)^2 */
    REGRESSION_POISSON,  /* half the deviance of a count y > 0 from the mean exp(x) */
    REGRESSION_LOGISTIC, /* of the logit x: a y of 0 is no, and any other is yes with that weight */
} Regression;

/* `targets` is in ordinary memory, with the shape of x. Returns 0 after an error. */
double op_regression(Context *context, Tensor x, const float *targets, Regression kind,
                     float weight);

#endif
