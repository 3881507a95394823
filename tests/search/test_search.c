/* On a toy model with two words, whose logits are a random function of the text so far. */
#include "search/search.h"
#include "tests/support/numbers.h"

enum { END = 2, VOCABULARY = 3, LONGEST = 3, TEXTS = 15 };

static Search search;

static uint64_t state_after(uint64_t model, const Hypothesis *text, int length)
{
    for (int i = 0; i < length; i++) model = random_mix(model, text->tokens[i]);
    return model;
}

static float logit(uint64_t state, int32_t token)
{
    return 1.5f * random_value(state, 100 + token);
}

/* Each live hypothesis's state is carried along its parent, as a decoder's cache is. */
static void run_search(uint64_t model, SearchSettings settings)
{
    static Kernels kernels;
    Error error;
    assert_ok(kernels.name || kernels_init(&kernels, &error), error);
    settings.end_token = END;
    uint64_t states[MAX_HYPOTHESES] = {model}, before[MAX_HYPOTHESES];
    for (search_start(&search, &settings); search.live_count;) {
        Query queries[MAX_HYPOTHESES];
        for (int i = 0; i < search_query_count(&search); i++) {
            uint64_t state = states[search_query(&search, i, &queries[i])];
            float logits[] = {logit(state, 0), logit(state, 1), logit(state, END)};
            query_answer(&queries[i], &kernels, logits, VOCABULARY);
        }
        search_advance(&search, queries);
        memcpy(before, states, sizeof states);
        for (int i = 0; i < search.live_count; i++) {
            const Hypothesis *live = &search.live[i];
            states[i] = random_mix(before[live->parent], live->tokens[live->length - 1]);
        }
    }
}

/* A text of the longest length is cut off, and so has no end token. */
static double logprob_of(uint64_t model, const Hypothesis *text, int longest)
{
    double sum = 0;
    for (int i = 0; i < MIN(text->length + 1, longest); i++) {
        uint64_t state = state_after(model, text, i);
        double total = 0;
        for (int t = 0; t < VOCABULARY; t++) total += expf(logit(state, t));
        sum += logit(state, i < text->length ? text->tokens[i] : END) - log(total);
    }
    return sum;
}

/* The texts are numbered from 1, by their words in binary after a leading 1. */
static Hypothesis text_numbered(int number)
{
    Hypothesis text = {0};
    while (number >> (text.length + 1)) text.length++;
    for (int i = 0; i < text.length; i++) text.tokens[i] = number >> (text.length - 1 - i) & 1;
    return text;
}

static int number_of(const Hypothesis *text)
{
    int number = 1;
    for (int i = 0; i < text->length; i++) number = 2 * number + text->tokens[i];
    return number;
}

static int best_first(const void *a, const void *b)
{
    return ((const Hypothesis *)a)->score < ((const Hypothesis *)b)->score ? 1 : -1;
}

TEST(a_wide_beam_ranks_every_text_as_brute_force_does)
{
    const double penalties[] = {NAN, 0, 0.6, 3};
    for (int model = 0; model < 60; model++) {
        double penalty = penalties[model % 4];
        Hypothesis all[TEXTS];
        for (int i = 0; i < TEXTS; i++) {
            all[i] = text_numbered(i + 1);
            all[i].logprob = logprob_of(model, &all[i], LONGEST);
            all[i].score =
                all[i].logprob /
                (isnan(penalty) ? MAX(all[i].length, 1) : pow((5 + all[i].length) / 6.0, penalty));
        }
        qsort(all, TEXTS, sizeof *all, best_first);
        run_search(model, (SearchSettings){16, .length_penalty = penalty, .max_length = LONGEST});
        assert_int_equal(search.finished_count, TEXTS);
        for (int i = 0; i < TEXTS; i++) {
            assert_int_equal(number_of(&search.finished[i]), number_of(&all[i]));
            assert_near(search.finished[i].logprob, all[i].logprob, 1e-5);
            assert_near(search.finished[i].score, all[i].score, 1e-5);
        }
    }
}

TEST(a_narrow_beam_gives_distinct_texts_with_their_true_probabilities)
{
    for (int model = 0; model < 60; model++) {
        int width = 2 + model % 4;
        run_search(model, (SearchSettings){width, .length_penalty = NAN, .max_length = 9});
        assert_int_equal(search.finished_count, width);
        for (const Hypothesis *text = search.finished; text < search.finished + width; text++) {
            assert_near(text->logprob, logprob_of(model, text, 9), 1e-5);
            for (const Hypothesis *better = search.finished; better < text; better++)
                assert_true(better->score >= text->score && number_of(better) != number_of(text));
        }
    }
}

TEST(one_beam_takes_the_likeliest_token_each_time)
{
    for (int model = 0; model < 60; model++) {
        run_search(model, (SearchSettings){1, .max_length = 9});
        const Hypothesis *text = &search.finished[0];
        for (int i = 0; i < MIN(text->length + 1, 9); i++) {
            uint64_t here = state_after(model, text, i);
            for (int t = 0; t < VOCABULARY; t++)
                assert_true(logit(here, i < text->length ? text->tokens[i] : END) >=
                            logit(here, t));
        }
    }
}

/* A name is spelt 10, or 20 21, or 30, and then the speech goes on: 40 to 45. Notes the beam's
 * width at each step, and returns the best text's first token. */
static int32_t spell_name(const float first[3], double margin, char *widths)
{
    search_start(&search,
                 &(SearchSettings){5, .end_token = END, .max_length = 20, .margin = margin});
    while (search.live_count) {
        Query answers[MAX_HYPOTHESES] = {
            {.candidates = {{10, first[0]}, {20, first[1]}, {30, first[2]}}, .count = 3}};
        for (int i = 0; i < search.live_count && search.live[i].length; i++) {
            int32_t last = search.live[i].tokens[search.live[i].length - 1];
            int32_t next = last == 45 ? END : last == 20 || last >= 40 ? last + 1 : 40;
            answers[i] = (Query){.candidates = {{next, -0.01f}}, .count = 1};
        }
        search_advance(&search, answers);
        *widths++ = (char)('0' + search.live_count);
    }
    *widths = '\0';
    return search.finished[0].tokens[0];
}

TEST(a_margin_narrows_the_beam_once_the_doubt_is_over_and_keeps_the_best_text)
{
    static const struct {
        float first[3];
        int32_t best;
        const char *widths;
    } cases[] = {
        {{-0.1f, -4, -5}, 10, "11111110"},
        {{-0.5f, -1.5f, -5}, 10, "22221110"},
        {{-1.5f, -0.5f, -5}, 20, "222211110"},
        {{-1.2f, -1.4f, -0.8f}, 30, "33321110"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char widths[24];
        assert_int_equal(spell_name(cases[i].first, 0, widths), cases[i].best);
        assert_string_equal(widths, "333333310");
        assert_int_equal(spell_name(cases[i].first, 3, widths), cases[i].best);
        assert_string_equal(widths, cases[i].widths);
    }
}

static void advance_with(Candidate first, Candidate second)
{
    Query answers[MAX_HYPOTHESES];
    for (int i = 0; i < search.live_count; i++)
        answers[i] = (Query){.candidates = {first, second}, .count = 2};
    search_advance(&search, answers);
}

TEST(a_repeated_word_is_not_taken_for_two_texts_that_agree_again)
{
    const SearchSettings settings = {5, .length_penalty = NAN, .end_token = END, .max_length = 20,
                                     .margin = 3};
    for (int poor = 0; poor < 2; poor++) {
        search_start(&search, &settings);
        for (int i = 0; i < 4; i++)
            advance_with((Candidate){7, poor ? -1 : -0.01f}, (Candidate){8, -9});
        advance_with((Candidate){7, -0.3f}, (Candidate){8, -2.5f});
        assert_int_equal(search.live_count, 2);
    }
}

TEST(a_rival_cannot_loop_its_way_past_a_text_that_ended_in_the_lead)
{
    search_start(&search, &(SearchSettings){5, .length_penalty = NAN, .end_token = END,
                                            .max_length = 200, .margin = 3});
    for (int i = 0; i < 10; i++) advance_with((Candidate){10 + i, -0.3f}, (Candidate){8, -9});
    advance_with((Candidate){END, -0.1f}, (Candidate){10, -2.6f});
    while (search.live_count) advance_with((Candidate){7, -0.02f}, (Candidate){8, -9});
    assert_int_equal(search.finished[0].length, 10);
}

static void ban_repeats_and_ending(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    (void)rules;
    if (length) bans_add_range(bans, tokens[length - 1], tokens[length - 1] + 1);
    bans_add_range(bans, END, VOCABULARY);
}

TEST(a_filter_sees_each_hypothesis)
{
    run_search(1, (SearchSettings){5, .max_length = 4, .filter.apply = ban_repeats_and_ending});
    assert_int_equal(search.finished_count, 2);
    int first = number_of(&search.finished[0]), second = number_of(&search.finished[1]);
    assert_int_equal(MIN(first, second), 0x15);
    assert_int_equal(MAX(first, second), 0x1a);
}

TEST(samples_follow_the_distribution_of_whole_texts)
{
    enum { SEEDS = 1000, WIDTH = 5, DRAWS = SEEDS * WIDTH };
    int counts[TEXTS + 1] = {0};
    for (int seed = 0; seed < SEEDS; seed++) {
        run_search(3, (SearchSettings){WIDTH, 1, seed, .max_length = LONGEST});
        assert_int_equal(search.finished_count, WIDTH);
        for (int i = 0; i < WIDTH; i++) counts[number_of(&search.finished[i])]++;
    }
    for (int number = 1; number <= TEXTS; number++) {
        Hypothesis text = text_numbered(number);
        double p = exp(logprob_of(3, &text, LONGEST));
        assert_near(counts[number], DRAWS * p, 4 * sqrt(DRAWS * p * (1 - p)));
    }
}

static uint64_t digest_of_samples(uint64_t seed)
{
    run_search(3, (SearchSettings){16, 1, seed, .max_length = 9});
    uint64_t digest = 0;
    for (int i = 0; i < 16; i++) digest = random_mix(digest, number_of(&search.finished[i]));
    return digest;
}

TEST(samples_repeat_by_seed)
{
    assert_int_equal(digest_of_samples(1), digest_of_samples(1));
    assert_int_not_equal(digest_of_samples(1), digest_of_samples(2));
}

TEST(hypotheses_that_differ_only_in_alike_tokens_are_merged)
{
    Query answer = {.candidates = {{11, -1}, {10, -2}, {5, -3}, {6, -4}}, .count = 4};
    SearchSettings settings = {3, .end_token = END, .max_length = 9, .alike_from = 10};
    search_start(&search, &settings);
    search_advance(&search, &answer);
    assert_int_equal(search.live_count, 3);
    const int32_t kept[] = {11, 5, 6};
    for (int i = 0; i < 3; i++) assert_int_equal(search.live[i].tokens[0], kept[i]);

    settings.alike_from = 0;
    search_start(&search, &settings);
    search_advance(&search, &answer);
    assert_int_equal(search.live[1].tokens[0], 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_beam_ranks_every_text_as_brute_force_does),
        cmocka_unit_test(a_narrow_beam_gives_distinct_texts_with_their_true_probabilities),
        cmocka_unit_test(one_beam_takes_the_likeliest_token_each_time),
        cmocka_unit_test(a_margin_narrows_the_beam_once_the_doubt_is_over_and_keeps_the_best_text),
        cmocka_unit_test(a_repeated_word_is_not_taken_for_two_texts_that_agree_again),
        cmocka_unit_test(a_rival_cannot_loop_its_way_past_a_text_that_ended_in_the_lead),
        cmocka_unit_test(a_filter_sees_each_hypothesis),
        cmocka_unit_test(samples_follow_the_distribution_of_whole_texts),
        cmocka_unit_test(samples_repeat_by_seed),
        cmocka_unit_test(hypotheses_that_differ_only_in_alike_tokens_are_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
