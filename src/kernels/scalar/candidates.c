#include "kernels/scalar/candidates.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Most runs of this many logits are ruled out whole, by a vector kernel. */
enum { CHUNK = 256 };

void bans_add_range(Bans *bans, int32_t begin, int32_t end)
{
    if (begin >= end) return;
    assert(bans->range_count < MAX_BANNED_RANGES);
    bans->ranges[bans->range_count++] = (TokenRange){begin, end};
}

static float log_sum_exp(const Kernels *kernels, const float *x, int count)
{
    float peak = kernels->maximum(x, count);
    return peak == -INFINITY ? peak : peak + logf(kernels->exponentiate(x, count, peak, 1, NULL));
}

static void discourage_repeats(const Bans *bans, float *logits)
{
    const int32_t *written = bans->written;
    int count = bans->written_count, before = bans->repeats.ngram - 1;
    float penalty = bans->repeats.penalty;
    for (int i = 0; i < count; i++) {
        int earliest = 0, matched = 0;
        while (written[earliest] != written[i]) earliest++;
        while (matched < MIN(before, i) && written[i - 1 - matched] == written[count - 1 - matched])
            matched++;
        float *logit = &logits[written[i]];
        if (penalty > 0 && earliest == i) *logit = *logit < 0 ? *logit * penalty : *logit / penalty;
        if (matched == before) *logit = -INFINITY;
    }
}

/* Returns the first token that may still be allowed. */
static int apply_bans(const Bans *bans, const Kernels *kernels, float *logits, int vocabulary)
{
    discourage_repeats(bans, logits);
    int first = 0;
    for (int i = 0; i < bans->range_count; i++) {
        if (bans->ranges[i].begin == 0) first = MAX(first, MIN(bans->ranges[i].end, vocabulary));
    }
    for (int i = 0; i < bans->range_count; i++) {
        int end = MIN(bans->ranges[i].end, vocabulary);
        for (int t = MAX(bans->ranges[i].begin, first); t < end; t++) logits[t] = -INFINITY;
    }
    for (int i = 0; i < bans->token_count; i++) logits[bans->tokens[i]] = -INFINITY;
    if (bans->group <= first) return first;
    float together = log_sum_exp(kernels, logits + bans->group, vocabulary - bans->group);
    return together > kernels->maximum(logits + first, bans->group - first) ? bans->group : first;
}

/* Ties go to the lower token. */
static void find_likeliest(Query *query, const Kernels *kernels, const float *logits, int first,
                           int end)
{
    Candidate *best = query->candidates;
    float bar = -INFINITY;
    for (int start = first; start < end; start += CHUNK) {
        int stop = MIN(start + CHUNK, end);
        if (kernels->maximum(logits + start, stop - start) <= bar) continue;
        for (int token = start; token < stop; token++) {
            if (logits[token] <= bar) continue;
            query->count += query->count < query->wanted;
            int at = query->count - 1;
            for (; at > 0 && best[at - 1].logprob < logits[token]; at--) best[at] = best[at - 1];
            best[at] = (Candidate){token, logits[token]};
            if (query->count == query->wanted) bar = best[query->count - 1].logprob;
        }
    }
}

static void draw(Query *query, const Kernels *kernels, const float *logits, int first, int end)
{
    float peak = kernels->maximum(logits + first, end - first);
    float scale = 1 / fmaxf(query->temperature, 1e-6f);
    double left =
        query->uniform * kernels->exponentiate(logits + first, end - first, peak, scale, NULL);
    for (int start = first; start < end; start += CHUNK) {
        float weights[CHUNK];
        int count = MIN(CHUNK, end - start);
        float mass = kernels->exponentiate(logits + start, count, peak, scale, weights);
        if (left >= mass) {
            left -= mass;
            continue;
        }
        for (int i = 0; i < count; i++) {
            left -= weights[i];
            if (left >= 0 || logits[start + i] == -INFINITY) continue;
            query->candidates[query->count++] = (Candidate){start + i, logits[start + i]};
            return;
        }
    }
    /* Rounding left the draw just beyond the total. */
    find_likeliest(query, kernels, logits, first, end);
}

static int compare_tokens(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

const int32_t *boost_find(Boost boost, int32_t token)
{
    return boost.count ? bsearch(&token, boost.tokens, boost.count, sizeof token, compare_tokens)
                       : NULL;
}

void query_answer(Query *query, const Kernels *kernels, float *logits, int vocabulary)
{
    assert(query->wanted <= MAX_CANDIDATES);
    int first = apply_bans(&query->bans, kernels, logits, vocabulary);
    float normaliser = log_sum_exp(kernels, logits + first, vocabulary - first);
    query->count = 0;
    query->watched_logprob = -INFINITY;
    if (!isfinite(normaliser)) return;
    if (query->watching && query->watched >= first) {
        query->watched_logprob = logits[query->watched] - normaliser;
    }
    if (!query->wanted) return;
    for (const Boost *boost = query->boosts; boost < query->boosts + MAX_BOOSTS; boost++) {
        for (int i = 0; i < boost->count; i++) logits[boost->tokens[i]] += boost->amount;
    }
    if (query->temperature > 0) {
        draw(query, kernels, logits, first, vocabulary);
    } else {
        find_likeliest(query, kernels, logits, first, vocabulary);
    }
    for (Candidate *one = query->candidates; one < query->candidates + query->count; one++) {
        one->logprob -= normaliser;
        for (const Boost *boost = query->boosts; boost < query->boosts + MAX_BOOSTS; boost++)
            one->logprob -= boost_find(*boost, one->token) ? boost->amount : 0;
    }
}
