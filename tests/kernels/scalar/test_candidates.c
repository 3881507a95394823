#include "kernels/scalar/candidates.h"
#include "tests/support/numbers.h"

enum { VOCABULARY = 700 }; /* several chunks, and part of one */

static Query answered(Query query, const float *logits, int vocabulary)
{
    static Kernels kernels;
    Error error;
    assert_ok(kernels.name || kernels_init(&kernels, &error), error);
    float copy[VOCABULARY];
    memcpy(copy, logits, vocabulary * sizeof *copy);
    query_answer(&query, &kernels, copy, vocabulary);
    return query;
}

/* Log-probabilities after the bans, the slow way. Returns whether the group rule applied. */
static bool filter(const Bans *bans, const float *logits, double *logprobs)
{
    double in_group = 0, best_below = 0, total = 0;
    for (int t = 0; t < VOCABULARY; t++) {
        logprobs[t] = logits[t];
        for (int i = 0; i < bans->range_count; i++) {
            if (t >= bans->ranges[i].begin && t < bans->ranges[i].end) logprobs[t] = -INFINITY;
        }
        for (int i = 0; i < bans->token_count; i++) {
            if (t == bans->tokens[i]) logprobs[t] = -INFINITY;
        }
        if (t >= bans->group) in_group += exp(logprobs[t]);
        if (t < bans->group) best_below = fmax(best_below, exp(logprobs[t]));
    }
    bool grouped = bans->group && in_group > best_below;
    for (int t = 0; grouped && t < bans->group; t++) logprobs[t] = -INFINITY;
    for (int t = 0; t < VOCABULARY; t++) total += exp(logprobs[t]);
    for (int t = 0; t < VOCABULARY; t++) logprobs[t] = total ? logprobs[t] - log(total) : -INFINITY;
    return grouped;
}

static void assert_likeliest(const Query *query, double *logprobs)
{
    int count = 0;
    for (; count < query->wanted; count++) {
        int best = 0;
        for (int t = 1; t < VOCABULARY; t++) best = logprobs[t] > logprobs[best] ? t : best;
        if (logprobs[best] == -INFINITY) break;
        assert_int_equal(query->candidates[count].token, best);
        assert_near(query->candidates[count].logprob, logprobs[best], 1e-4);
        logprobs[best] = -INFINITY;
    }
    assert_int_equal(query->count, count);
}

TEST(bans_the_group_rule_and_ties_follow_brute_force)
{
    int grouped = 0;
    for (int trial = 0; trial < 400; trial++) {
        float logits[VOCABULARY];
        for (int t = 0; t < VOCABULARY; t++)
            logits[t] = roundf(random_value(trial, t) * 200) / 16 - (t >= 600 ? 1.3f : 0);
        uint64_t key = random_mix(trial, 0);
        int32_t tokens[] = {random_below(key, 0, VOCABULARY), random_below(key, 1, VOCABULARY)};
        Query query = {{.tokens = tokens, .token_count = 2, .group = trial % 2 * 600},
                       .wanted = random_below(key, 2, MAX_CANDIDATES + 1),
                       .watching = true,
                       .watched = random_below(key, 3, VOCABULARY)};
        for (int i = 0; i < trial % 5; i++) {
            int32_t begin = MAX(0, random_below(key, 4 + i, 1000) - 300);
            bans_add_range(&query.bans, begin, random_below(key, 9 + i, 800));
        }
        double logprobs[VOCABULARY];
        grouped += filter(&query.bans, logits, logprobs);
        query = answered(query, logits, VOCABULARY);
        assert_near(expf(query.watched_logprob), exp(logprobs[query.watched]),
                    1e-4 * exp(logprobs[query.watched]));
        assert_likeliest(&query, logprobs);
    }
    assert_in_range(grouped, 20, 180);
}

/* Evenly spaced draws leave no sampling noise, so each count is right to within one. */
TEST(draws_follow_the_tempered_distribution_of_allowed_tokens)
{
    enum { DRAWS = 5000 };
    float logits[VOCABULARY];
    for (int t = 0; t < VOCABULARY; t++) logits[t] = 4 * random_value(1, t);
    Query query = {.wanted = 1, .temperature = 0.6f};
    bans_add_range(&query.bans, 0, 30);
    bans_add_range(&query.bans, 250, 560);
    double logprobs[VOCABULARY], total = 0;
    filter(&query.bans, logits, logprobs);
    int counts[VOCABULARY] = {0};
    for (int i = 0; i <= DRAWS; i++) {
        query.uniform = nextafter((double)i / DRAWS, 0);
        Query answer = answered(query, logits, VOCABULARY);
        assert_int_equal(answer.count, 1);
        assert_near(answer.candidates[0].logprob, logprobs[answer.candidates[0].token], 1e-4);
        counts[answer.candidates[0].token] += i < DRAWS;
    }
    for (int t = 0; t < VOCABULARY; t++) total += exp(logprobs[t] / 0.6);
    for (int t = 0; t < VOCABULARY; t++)
        assert_near(counts[t], DRAWS * exp(logprobs[t] / 0.6) / total, 1.01);
}

TEST(logits_that_are_not_finite_give_no_candidate)
{
    const float faults[] = {NAN, INFINITY};
    for (int i = 0; i < 2 * VOCABULARY; i += 31) {
        float logits[VOCABULARY] = {0};
        logits[i / 2] = faults[i % 2];
        assert_int_equal(answered((Query){.wanted = 3}, logits, VOCABULARY).count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bans_the_group_rule_and_ties_follow_brute_force),
        cmocka_unit_test(draws_follow_the_tempered_distribution_of_allowed_tokens),
        cmocka_unit_test(logits_that_are_not_finite_give_no_candidate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
