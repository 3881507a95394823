/* State 2i + 1 is token i, and the even states are the blanks around the tokens. */
#include "kernels/scalar/ctc_lattice.h"

#include <math.h>

#include "kernels/scalar/log_add.h"

size_t ctc_lattice_size(int frames, int count)
{
    return sizeof(double) * (frames + 2) * (2 * count + 1);
}

static int32_t symbol(const CtcProblem *problem, int state)
{
    return state % 2 ? problem->tokens[state / 2] : problem->blank;
}

static double emission(const CtcProblem *problem, int frame, int state)
{
    return problem->logprobs[(size_t)frame * problem->vocabulary + symbol(problem, state)];
}

/* The blank between two tokens may be skipped unless they are the same. */
static int longest_step_into(const CtcProblem *problem, int state)
{
    if (state < 2) return state;
    return symbol(problem, state) != symbol(problem, state - 2) ? 2 : 1;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* Fills table[frames][states] with the paths that end in each cell, and returns the whole. */
static double sweep(const CtcProblem *problem, double (*combine)(double, double), double *table)
{
    int states = 2 * problem->count + 1;
    if (!problem->frames) return -INFINITY;
    for (int s = 0; s < states; s++) table[s] = s < 2 ? emission(problem, 0, s) : -INFINITY;
    for (int t = 1; t < problem->frames; t++, table += states) {
        for (int s = 0; s < states; s++) {
            double paths = table[s];
            for (int step = longest_step_into(problem, s); step; step--)
                paths = combine(paths, table[s - step]);
            table[states + s] = paths + emission(problem, t, s);
        }
    }
    return states > 1 ? combine(table[states - 1], table[states - 2]) : table[0];
}

/* The gradient at a logit is its probability, less the share of the paths that emit it there. */
double ctc_loss(const CtcProblem *problem, void *scratch, float weight, float *gradient)
{
    int states = 2 * problem->count + 1, vocabulary = problem->vocabulary;
    double *before = scratch, whole = sweep(problem, log_add, before);
    if (!gradient || !isfinite(whole)) return -whole;

    /* The paths from each state to the end, without this frame's emission and with it. */
    double *after = before + (size_t)problem->frames * states, *from = after + states;
    for (int s = 0; s < states; s++) after[s] = s >= states - 2 ? 0 : -INFINITY;
    for (int t = problem->frames - 1; t >= 0; t--) {
        float *row = gradient + (size_t)t * vocabulary;
        for (int v = 0; v < vocabulary; v++)
            row[v] += weight * expf(problem->logprobs[(size_t)t * vocabulary + v]);
        for (int s = 0; s < states; s++) {
            double share = before[(size_t)t * states + s] + after[s] - whole;
            if (share > -30) row[symbol(problem, s)] -= weight * expf((float)share);
            after[s] = from[s] = after[s] + emission(problem, t, s);
        }
        for (int s = 1; s < states; s++) {
            for (int step = longest_step_into(problem, s); step; step--)
                after[s - step] = log_add(after[s - step], from[s]);
        }
    }
    return -whole;
}

bool ctc_align(const CtcProblem *problem, void *scratch, CtcSpan *spans)
{
    int states = 2 * problem->count + 1;
    for (int i = 0; i < problem->count; i++) spans[i] = (CtcSpan){0};
    if (!isfinite(sweep(problem, larger, scratch))) return false;
    int state = states - 1, reach = states > 1;
    for (int t = problem->frames - 1; t >= 0; t--) {
        const double *row = (const double *)scratch + (size_t)t * states;
        for (int s = state - 1, last = state - reach; s >= last; s--) {
            if (row[s] > row[state]) state = s;
        }
        reach = longest_step_into(problem, state);
        if (state % 2 == 0) continue;
        CtcSpan *span = &spans[state / 2];
        *span = (CtcSpan){t, span->end ? span->end : t + 1};
    }
    return true;
}
