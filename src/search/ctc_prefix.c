#include "search/ctc_prefix.h"

#include <assert.h>
#include <math.h>

/* A term this far below a sum, in logs, is skipped. Most are, since CTC's outputs are peaky. */
#define NEGLIGIBLE 25.0

static double log_add(double a, double b)
{
    double high = a > b ? a : b, low = a > b ? b : a;
    return low > high - NEGLIGIBLE ? high + log1p(exp(low - high)) : high;
}

static double emission(const CtcOutput *output, int frame, int32_t token)
{
    return output->logprobs[(size_t)frame * output->vocabulary + token];
}

size_t ctc_prefixes_size(int frames, int width)
{
    return 4 * sizeof(double) * (frames + 1) * width;
}

void ctc_prefixes_start(CtcPrefixes *state, CtcOutput output, int width, void *scratch)
{
    assert(width >= 1 && width <= MAX_HYPOTHESES);
    state->output = output;
    size_t length = output.frames + 1;
    for (int i = 0; i < width; i++) {
        double *rows = (double *)scratch + 4 * length * i;
        state->prefixes[i] = (CtcPrefix){rows, rows + length, output.blank, 0};
        state->spare[i] = (CtcPrefix){rows + 2 * length, rows + 3 * length, output.blank, 0};
    }
    CtcPrefix *empty = &state->prefixes[0];
    empty->any[0] = empty->after_blank[0] = 0;
    for (int t = 0; t < output.frames; t++) {
        empty->any[t + 1] = empty->after_blank[t + 1] =
            empty->any[t] + emission(&output, t, output.blank);
    }
}

/* The paths that `token` may follow as a new token. A repeat needs a blank before it. */
static const double *paths_before(const CtcPrefix *prefix, int32_t token)
{
    return token == prefix->last ? prefix->after_blank : prefix->any;
}

/* Sums over the frame at which the token first appears. */
double ctc_prefixes_score(const CtcPrefixes *state, int prefix, int32_t token)
{
    const double *before = paths_before(&state->prefixes[prefix], token);
    double sum = -INFINITY;
    for (int t = 0; t < state->output.frames; t++) {
        if (before[t] > sum - NEGLIGIBLE)
            sum = log_add(sum, before[t] + emission(&state->output, t, token));
    }
    return sum;
}

double ctc_prefixes_score_end(const CtcPrefixes *state, int prefix)
{
    return state->prefixes[prefix].any[state->output.frames];
}

static void extend(const CtcOutput *output, const CtcPrefix *parent, CtcPrefix *child)
{
    const double *before = paths_before(parent, child->last);
    double in_token = child->any[0] = child->after_blank[0] = -INFINITY;
    for (int t = 0; t < output->frames; t++) {
        in_token = log_add(in_token, before[t]) + emission(output, t, child->last);
        child->after_blank[t + 1] = child->any[t] + emission(output, t, output->blank);
        child->any[t + 1] = log_add(in_token, child->after_blank[t + 1]);
    }
}

void ctc_prefixes_extend(CtcPrefixes *state, const int *parents, const int32_t *tokens, int count)
{
    for (int i = 0; i < count; i++) {
        CtcPrefix *child = &state->spare[i];
        child->last = tokens[i];
        child->score = ctc_prefixes_score(state, parents[i], tokens[i]);
        extend(&state->output, &state->prefixes[parents[i]], child);
    }
    for (int i = 0; i < count; i++) {
        CtcPrefix child = state->spare[i];
        state->spare[i] = state->prefixes[i];
        state->prefixes[i] = child;
    }
}

int ctc_best_path(CtcOutput output, int32_t *tokens, int *peaks, int limit, double *logprob)
{
    int count = 0;
    *logprob = 0;
    for (int32_t t = 0, previous = output.blank; t < output.frames; t++) {
        const float *row = output.logprobs + (size_t)t * output.vocabulary;
        int32_t best = 0;
        for (int32_t token = 1; token < output.vocabulary; token++)
            best = row[token] > row[best] ? token : best;
        bool begins = best != output.blank && best != previous && count < limit;
        if (begins) tokens[count++] = best;
        if (peaks && count && best == tokens[count - 1] &&
            (begins ||
             row[best] > output.logprobs[(size_t)peaks[count - 1] * output.vocabulary + best]))
            peaks[count - 1] = t;
        *logprob += row[best];
        previous = best;
    }
    return count;
}
