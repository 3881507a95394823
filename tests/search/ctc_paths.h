/* Random CTC outputs that are small enough to sum over every path. */
#ifndef ASR_TESTS_SEARCH_CTC_PATHS_H
#define ASR_TESTS_SEARCH_CTC_PATHS_H

#include "search/search.h"
#include "tests/support/numbers.h"

/* The words are 1 and 2. The end token is the decoder's, and CTC never says it. */
enum { BLANK = 0, END = 3, VOCABULARY = 4, MOST_FRAMES = 6 };

/* It lasts until the next call. */
static inline CtcOutput random_output(uint64_t key, int frames, float sharpness)
{
    static float logprobs[MOST_FRAMES][VOCABULARY];
    for (int t = 0; t < frames; t++) {
        float total = 0;
        for (int v = 0; v < END; v++)
            total += expf(logprobs[t][v] = sharpness * random_value(key, t * VOCABULARY + v));
        for (int v = 0; v < END; v++) logprobs[t][v] -= logf(total);
        logprobs[t][END] = -INFINITY;
    }
    return (CtcOutput){logprobs[0], frames, VOCABULARY, BLANK};
}

/* The log-probability of the paths that spell the text, or that begin with it unless `whole`. */
static inline double sum_paths(CtcOutput output, const int32_t *text, int length, bool whole)
{
    double sum = 0;
    for (int path = 0; path < (int)pow(END, output.frames); path++) {
        int32_t spelled[MOST_FRAMES], previous = BLANK;
        int count = 0;
        double logprob = 0;
        for (int t = 0, rest = path; t < output.frames; t++, rest /= END) {
            int32_t token = rest % END;
            logprob += output.logprobs[t * VOCABULARY + token];
            if (token != BLANK && token != previous) spelled[count++] = token;
            previous = token;
        }
        bool fits = whole ? count == length : count >= length;
        if (fits && memcmp(spelled, text, length * sizeof *text) == 0) sum += exp(logprob);
    }
    return log(sum);
}

#endif
