/* What CTC says about hypotheses that grow a token at a time (Watanabe et al., 2017). */
#ifndef ASR_SEARCH_CTC_PREFIX_H
#define ASR_SEARCH_CTC_PREFIX_H

#include "kernels/scalar/candidates.h"

typedef struct {
    const float *logprobs; /* [frames][vocabulary]; each is finite or -INFINITY */
    int frames, vocabulary;
    int32_t blank;
} CtcOutput;

/* The log-probabilities that the first t frames spell exactly a prefix, for t from 0 to `frames`.
 */
typedef struct {
    double *any, *after_blank; /* however the path ends, and with a blank at its end */
    int32_t last;              /* the prefix's last token; the blank for the empty one */
    double score;              /* the log-probability that the transcript begins with it */
} CtcPrefix;

typedef struct {
    CtcOutput output;
    CtcPrefix prefixes[MAX_HYPOTHESES], spare[MAX_HYPOTHESES];
} CtcPrefixes;

/* The scratch bytes for up to `width` prefixes. */
size_t ctc_prefixes_size(int frames, int width);

/* Starts with prefix 0, which is empty. The output and the scratch must last. */
void ctc_prefixes_start(CtcPrefixes *state, CtcOutput output, int width, void *scratch);

/* The log-probability that the transcript begins with a prefix and then a token, which is not the
 * blank. -INFINITY if they do not fit in the frames. */
double ctc_prefixes_score(const CtcPrefixes *state, int prefix, int32_t token);

/* The log-probability that the transcript is that prefix and no more. */
double ctc_prefixes_score_end(const CtcPrefixes *state, int prefix);

/* Prefix i becomes what was prefix `parents[i]`, followed by `tokens[i]`. */
void ctc_prefixes_extend(CtcPrefixes *state, const int *parents, const int32_t *tokens, int count);

/* The likeliest token of each frame, without repeats or blanks. Writes up to `limit` tokens and
 * returns their count, with the path's log-probability. `peaks` is optional, and gets the frame in
 * which each token is likeliest. */
int ctc_best_path(CtcOutput output, int32_t *tokens, int *peaks, int limit, double *logprob);

#endif
