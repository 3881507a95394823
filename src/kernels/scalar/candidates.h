/* Turns one row of logits into the few tokens that a search needs. */
#ifndef ASR_KERNELS_SCALAR_CANDIDATES_H
#define ASR_KERNELS_SCALAR_CANDIDATES_H

#include "kernels/kernels.h"

enum { MAX_HYPOTHESES = 16, MAX_CANDIDATES = MAX_HYPOTHESES + 1, MAX_BANNED_RANGES = 8 };

typedef struct {
    int32_t begin, end;
} TokenRange;

/* transformers' two rules against repetition. 0 turns either off. */
typedef struct {
    int ngram;     /* no run of so many tokens comes twice */
    float penalty; /* divides the positive logit of a token that was written, and multiplies a
                      negative one */
} Repeats;

/* What filters declare about the next token. Start from {0}. */
typedef struct {
    TokenRange ranges[MAX_BANNED_RANGES];
    int range_count;
    const int32_t *tokens;
    int token_count;
    /* If above 0: when the tokens from here up are together likelier than any one below, those
     * below are banned. */
    int32_t group;
    Repeats repeats;
    const int32_t *written; /* the text so far, for those */
    int written_count;
} Bans;

/* Accepts an empty range, and an end beyond the vocabulary. */
void bans_add_range(Bans *bans, int32_t begin, int32_t end);

typedef struct {
    int32_t token;
    float logprob; /* among the tokens that are allowed, and at temperature 1 */
} Candidate;

/* Added to some tokens' logits while the likeliest are picked, and not to their log-probabilities.
 */
typedef struct {
    const int32_t *tokens; /* ascending */
    int count;
    float amount;
} Boost;

enum { MAX_BOOSTS = 2 };

/* NULL if the token is not among them. */
const int32_t *boost_find(Boost boost, int32_t token);

typedef struct {
    Bans bans;
    Boost boosts[MAX_BOOSTS];
    int wanted;        /* how many of the likeliest; 0 for none */
    float temperature; /* above 0, one token is drawn instead, with `uniform` in [0, 1) */
    double uniform;

    bool watching; /* asks for the log-probability of `watched`, after the bans */
    int32_t watched;

    /* The answer, likeliest first. Empty if the logits are not finite. */
    Candidate candidates[MAX_CANDIDATES];
    int count;
    float watched_logprob;
} Query;

/* Overwrites the logits. */
void query_answer(Query *query, const Kernels *kernels, float *logits, int vocabulary);

#endif
