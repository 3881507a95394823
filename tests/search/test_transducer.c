/* The transducer's lattice and search, against sums over every path. */
#include "tests/support/numbers.h"

#include "kernels/scalar/log_add.h"
#include "kernels/scalar/transducer_lattice.h"
#include "search/transducer_search.h"

enum { FRAMES = 3, LONGEST = 3, SYMBOLS = 3, BLANK = 0 };

/* The probability of finishing from a cell. */
static double paths_from(const Arcs *arcs, int tokens, int t, int u)
{
    if (t == FRAMES) return u == tokens;
    Arcs here = arcs[t * (tokens + 1) + u];
    return exp(here.blank) * paths_from(arcs, tokens, t + 1, u) +
           (u < tokens ? exp(here.label) * paths_from(arcs, tokens, t, u + 1) : 0);
}

TEST(an_arc_takes_the_share_of_the_paths_that_would_go_without_it)
{
    for (int tokens = 0; tokens <= LONGEST; tokens++) {
        Arcs arcs[FRAMES * (LONGEST + 1)], shares[COUNT_OF(arcs)];
        for (size_t i = 0; i < COUNT_OF(arcs); i++)
            shares[i] = arcs[i] = (Arcs){random_value(1, i) - 1, random_value(2, i) - 1};
        double whole = paths_from(arcs, tokens, 0, 0);
        assert_near(transducer_occupy(shares, FRAMES, tokens, (double[COUNT_OF(arcs)]){0}),
                    -log(whole), 1e-5);
        for (int i = 0; i < FRAMES * (tokens + 1); i++) {
            Arcs kept = arcs[i];
            arcs[i].blank = -INFINITY;
            assert_near(shares[i].blank, 1 - paths_from(arcs, tokens, 0, 0) / whole, 1e-5);
            arcs[i] = (Arcs){kept.blank, -INFINITY};
            assert_near(shares[i].label, 1 - paths_from(arcs, tokens, 0, 0) / whole, 1e-5);
            arcs[i] = kept;
        }
    }
}

static void score(uint64_t key, int frame, const int32_t *history, float *logprobs)
{
    key = random_mix(random_mix(random_mix(key, frame), history[0]), history[1]);
    for (int v = 0; v < SYMBOLS; v++) logprobs[v] = 2 * random_value(key, v);
    float total = log_total(logprobs, SYMBOLS);
    for (int v = 0; v < SYMBOLS; v++) logprobs[v] -= total;
}

static bool ask(void *user, int frame, const int32_t *histories, Query *queries, int count)
{
    Kernels kernels;
    Error error;
    assert_ok(kernels_init(&kernels, &error), error);
    for (int i = 0; i < count; i++) {
        float logprobs[SYMBOLS];
        score(*(uint64_t *)user, frame, histories + i * TRANSDUCER_HISTORY, logprobs);
        query_answer(&queries[i], &kernels, logprobs, SYMBOLS);
    }
    return true;
}

static int search(uint64_t key, int width, int longest, Hypothesis *found, Emissions *emissions)
{
    Buffer scratch = {0};
    int count =
        transducer_search(&(TransducerSearch){width, 0, FRAMES, BLANK, .max_length = longest,
                                              .ask = ask, .user = &key},
                          &scratch, found, emissions);
    buffer_free(&scratch);
    return count;
}

static double text_logprob(uint64_t key, const Hypothesis *text)
{
    Arcs arcs[FRAMES * (LONGEST + 1)];
    for (int t = 0, cell = 0; t < FRAMES; t++) {
        for (int u = 0; u <= text->length; u++) {
            float logprobs[SYMBOLS];
            score(key, t, (int32_t[]){u > 1 ? text->tokens[u - 2] : 0, u ? text->tokens[u - 1] : 0},
                  logprobs);
            arcs[cell++] =
                (Arcs){logprobs[BLANK], u < text->length ? logprobs[text->tokens[u]] : 0};
        }
    }
    return log(paths_from(arcs, text->length, 0, 0));
}

TEST(a_wide_beam_gives_every_text_the_sum_of_its_paths)
{
    static Hypothesis found[MAX_HYPOTHESES];
    for (uint64_t key = 0; key < 20; key++) {
        assert_int_equal(search(key, MAX_HYPOTHESES, 2, found, NULL), 1 + 2 + 4);
        for (int i = 0; i < 7; i++) {
            assert_near(found[i].logprob, text_logprob(key, &found[i]), 1e-4);
            assert_true(!i || found[i].score <= found[i - 1].score);
        }
    }
}

TEST(one_beam_is_greedy)
{
    for (uint64_t key = 0; key < 50; key++) {
        Hypothesis found;
        Emissions emissions;
        assert_int_equal(search(key, 1, 100, &found, &emissions), 1);
        int32_t history[TRANSDUCER_HISTORY] = {0};
        int length = 0;
        for (int t = 0; t < FRAMES; t++) {
            for (int labels = 0; labels < MOST_LABELS_IN_A_FRAME; labels++, length++) {
                float logprobs[SYMBOLS];
                score(key, t, history, logprobs);
                int32_t best = logprobs[2] > logprobs[1] ? 2 : 1;
                if (logprobs[BLANK] >= logprobs[best]) break;
                assert_int_equal(found.tokens[length], best);
                assert_int_equal(emissions.frames[length], t);
                history[0] = history[1];
                history[1] = best;
            }
        }
        assert_int_equal(found.length, length);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arc_takes_the_share_of_the_paths_that_would_go_without_it),
        cmocka_unit_test(a_wide_beam_gives_every_text_the_sum_of_its_paths),
        cmocka_unit_test(one_beam_is_greedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
