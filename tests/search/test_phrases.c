/* The prefix tree, and a search that follows it. */
#include "search/search.h"
#include "tests/support/numbers.h"

enum { END = 30, VOCABULARY = 31 };

/* Letters stand for tokens. */
static PhraseTree tree_of(const char *const *texts, size_t count)
{
    static int32_t tokens[8][8];
    Phrase phrases[8];
    for (size_t i = 0; i < count; i++) {
        phrases[i] = (Phrase){tokens[i], (int)strlen(texts[i])};
        for (int t = 0; t < phrases[i].length; t++) tokens[i][t] = texts[i][t] - 'a';
    }
    Error error;
    PhraseTree tree;
    assert_ok(phrase_tree_build(&tree, phrases, count, &error), error);
    return tree;
}

TEST(the_net_bonus_is_for_the_tokens_of_whole_phrases)
{
    static const char *const list[] = {"abc", "abcde", "x", "bd", "abc"};
    static const struct {
        const char *text;
        int favoured;
    } cases[] = {{"abc", 3}, {"ab", 0}, {"abz", 0},  {"abcd", 3},  {"abcde", 5},
                 {"abx", 1}, {"xx", 2}, {"aabc", 3}, {"zbdbd", 4}, {"", 0}};
    PhraseTree tree = tree_of(list, COUNT_OF(list));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int node = 0, favoured = 0;
        for (const char *at = cases[i].text; *at; at++)
            favoured += phrase_tree_step(&tree, &node, *at - 'a');
        assert_int_equal(favoured + phrase_tree_step(&tree, &node, END), cases[i].favoured);
    }
    phrase_tree_free(&tree);
}

/* The model writes two tokens, and likes each letter a little less than the one before. */
static Hypothesis best_from(const PhraseTree *tree, int node, double bonus)
{
    static Search search;
    Error error;
    Kernels kernels;
    assert_ok(kernels_init(&kernels, &error), error);
    search_start(&search, &(SearchSettings){.width = 2,
                                            .end_token = END,
                                            .max_length = 3,
                                            .phrases = tree,
                                            .phrase_bonus = bonus,
                                            .phrase_node = node,
                                            .text_end = END});
    while (search.live_count) {
        Query queries[2];
        for (int i = 0; i < search_query_count(&search); i++) {
            float logits[VOCABULARY];
            for (int t = 0; t < END; t++) logits[t] = -0.1f * (float)t;
            logits[END] = search.live[search_query(&search, i, &queries[i])].length < 2 ? -50 : 50;
            query_answer(&queries[i], &kernels, logits, VOCABULARY);
        }
        search_advance(&search, queries);
    }
    return search.finished[0];
}

static Hypothesis best_of(const PhraseTree *tree, double bonus)
{
    return best_from(tree, 0, bonus);
}

TEST(a_phrase_goes_on_from_a_forced_text)
{
    PhraseTree tree = tree_of((const char *[]){"kmn"}, 1);
    int node = 0;
    phrase_tree_step(&tree, &node, 10);
    assert_memory_equal(best_from(&tree, node, 2).tokens, ((int32_t[]){12, 13}),
                        2 * sizeof(int32_t));
    phrase_tree_free(&tree);
}

TEST(a_bonus_rescues_tokens_outside_the_beam_and_stays_out_of_the_log_probability)
{
    PhraseTree tree = tree_of((const char *[]){"km"}, 1);
    Hypothesis plain = best_of(NULL, 2), unmoved = best_of(&tree, 0), moved = best_of(&tree, 2);
    assert_true(plain.length == 2 && plain.tokens[0] == 0 && plain.tokens[1] == 0);
    assert_true(unmoved.tokens[0] == 0 && unmoved.tokens[1] == 0 && unmoved.score == plain.score);
    assert_true(moved.length == 2 && moved.tokens[0] == 10 && moved.tokens[1] == 12);
    assert_near(moved.logprob, plain.logprob - 2.2, 1e-5);
    assert_near(moved.score, moved.logprob + 4, 1e-5);
    phrase_tree_free(&tree);
}

TEST(a_phrase_that_cannot_be_finished_earns_nothing)
{
    PhraseTree tree = tree_of((const char *[]){"kmn"}, 1);
    assert_int_equal(best_of(&tree, 2).tokens[0], 0);
    phrase_tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_net_bonus_is_for_the_tokens_of_whole_phrases),
        cmocka_unit_test(
            a_bonus_rescues_tokens_outside_the_beam_and_stays_out_of_the_log_probability),
        cmocka_unit_test(a_phrase_goes_on_from_a_forced_text),
        cmocka_unit_test(a_phrase_that_cannot_be_finished_earns_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
