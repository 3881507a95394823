/* Checks an op's backward pass against finite differences of its forward pass. */
#ifndef ASR_TESTS_SUPPORT_GRADIENTS_H
#define ASR_TESTS_SUPPORT_GRADIENTS_H

#include "ops/ops.h"

enum { MAX_CHECKED_INPUTS = 6 };

typedef struct {
    /* Must give the same result each time, whether or not the context is recording. */
    Tensor (*forward)(Context *context, const Tensor *inputs, const void *settings);
    const void *settings;
    int shapes[MAX_CHECKED_INPUTS][2]; /* rows and columns of each input, which is in [-1, 1) */
} GradientCheck;

/* Also checks that gradients are added to what was there, that freezing the other inputs or
 * changing the thread count changes none, and that nothing is recorded when all are frozen. */
void assert_gradients(GradientCheck check);

/* For a `forward` whose ops add a loss's gradient by themselves: a copy of x that makes the check
 * count `loss` too. */
Tensor with_loss(Context *context, Tensor x, double loss);

#endif
