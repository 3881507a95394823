#include "tests/support/gradients.h"

#include "tests/support/models.h"

enum { DIRECTIONS = 4, LOSS_KEY = 100, DIRECTION_KEY = 200 };
#define STEP 0x1p-8f
#define TOLERANCE 2e-3 /* of the gradient's length */
#define EARLIER_GRADIENT 0.25f

typedef struct {
    GradientCheck check;
    Tensor inputs[MAX_CHECKED_INPUTS]; /* without gradients */
    int count;
} Problem;

static size_t count_of(Tensor tensor)
{
    return tensor_size(tensor) / sizeof(float);
}

/* The loss is a fixed random weighting of the outputs. */
static double loss_of(Context *context, const Problem *problem, const Tensor *inputs)
{
    context_reset(context);
    Tensor out = problem->check.forward(context, inputs, problem->check.settings);
    assert_ok(context_ok(context), context->error);
    double loss = 0;
    for (size_t i = 0; i < count_of(out); i++) {
        loss += (double)out.data[i] * random_value(LOSS_KEY, i);
        if (out.grad) out.grad[i] = random_value(LOSS_KEY, i);
    }
    return loss;
}

Tensor with_loss(Context *context, Tensor x, double loss)
{
    Tensor out = op_pointwise(context, x, (Tensor){0}, (Then){0});
    assert_ok(out.data, context->error);
    out.data[0] += (float)(loss / random_value(LOSS_KEY, 0));
    return out;
}

/* Gives gradients, which the caller frees, to the inputs whose bits are set. */
static void differentiate(Context *context, const Problem *problem, unsigned wanted, Tensor *inputs)
{
    for (int i = 0; i < problem->count; i++) {
        inputs[i] = problem->inputs[i];
        if (!(wanted >> i & 1)) continue;
        inputs[i].grad = malloc(tensor_size(inputs[i]));
        for (size_t j = 0; j < count_of(inputs[i]); j++) inputs[i].grad[j] = EARLIER_GRADIENT;
    }
    context->recording = true;
    loss_of(context, problem, inputs);
    assert_int_equal(context->tape != NULL, wanted != 0);
    context_backward(context);
    context->recording = false;
}

static float direction_at(int direction, size_t index)
{
    return random_below(DIRECTION_KEY + direction, index, 2) ? 1 : -1;
}

static double loss_along(Context *context, const Problem *problem, int input, int direction,
                         float step)
{
    Problem moved = *problem;
    Tensor from = problem->inputs[input];
    float *values = moved.inputs[input].data = malloc(tensor_size(from));
    for (size_t i = 0; i < count_of(from); i++)
        values[i] = from.data[i] + step * direction_at(direction, i);
    double loss = loss_of(context, problem, moved.inputs);
    free(values);
    return loss;
}

/* Moving all the values at once leaves no row or tile unchecked. */
static void compare_with_differences(Context *context, const Problem *problem, int input,
                                     const float *gradient)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        double slope = 0, squares = 0;
        for (size_t i = 0; i < count_of(problem->inputs[input]); i++) {
            slope += (gradient[i] - EARLIER_GRADIENT) * direction_at(direction, i);
            squares += pow(gradient[i] - EARLIER_GRADIENT, 2);
        }
        double measured = (loss_along(context, problem, input, direction, STEP) -
                           loss_along(context, problem, input, direction, -STEP)) /
                          (2 * STEP);
        if (!(fabs(slope - measured) <= TOLERANCE * sqrt(squares) + 1e-4))
            fail_msg("input %d: the gradient gives a slope of %g, not %g", input, slope, measured);
    }
}

void assert_gradients(GradientCheck check)
{
    Problem problem = {.check = check};
    for (int i = 0; i < MAX_CHECKED_INPUTS && check.shapes[i][0]; i++, problem.count++) {
        problem.inputs[i] = (Tensor){.rows = check.shapes[i][0], .cols = check.shapes[i][1]};
        problem.inputs[i].data = random_values(i, count_of(problem.inputs[i]));
    }
    Context single = context_open(1, false), several = context_open(3, false);
    Tensor all[MAX_CHECKED_INPUTS] = {0}, one[MAX_CHECKED_INPUTS] = {0};
    differentiate(&single, &problem, 0, one);
    differentiate(&single, &problem, ~0U, all);
    for (int i = 0; i < problem.count; i++) {
        compare_with_differences(&single, &problem, i, all[i].grad);
        differentiate(&several, &problem, 1U << i, one);
        assert_near(relative_error(one[i].grad, all[i].grad, count_of(all[i])), 0, 1e-6);
        free(one[i].grad);
        free(all[i].grad);
    }
    for (int i = 0; i < problem.count; i++) free(problem.inputs[i].data);
    context_close(&single);
    context_close(&several);
}
