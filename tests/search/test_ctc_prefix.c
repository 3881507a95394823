#include "kernels/scalar/ctc_lattice.h"
#include "tests/search/ctc_paths.h"

enum { WIDTH = 3 };

static void assert_same_log(double actual, double expected)
{
    if (actual != expected) assert_near(actual, expected, 1e-5);
}

static void check_prefix(const CtcPrefixes *prefixes, int index, const int32_t *text, int length)
{
    CtcOutput output = prefixes->output;
    double begins = prefixes->prefixes[index].score, ends = ctc_prefixes_score_end(prefixes, index);
    assert_same_log(begins, sum_paths(output, text, length, false));
    assert_same_log(ends, sum_paths(output, text, length, true));

    double goes_on =
        exp(ctc_prefixes_score(prefixes, index, 1)) + exp(ctc_prefixes_score(prefixes, index, 2));
    assert_same_log(log(exp(ends) + goes_on), begins);

    CtcProblem problem = {output.logprobs, output.frames, VOCABULARY, text, length, BLANK};
    void *scratch = malloc(ctc_lattice_size(output.frames, length));
    assert_same_log(-ends, ctc_loss(&problem, scratch, 0, NULL));
    free(scratch);
}

/* With two words, most texts have repeats, and the longest do not fit. */
TEST(scores_are_sums_over_paths_as_prefixes_are_reordered)
{
    for (uint64_t key = 0; key < 60; key++) {
        CtcOutput output = random_output(key, 1 + (int)key % MOST_FRAMES, key % 5 ? 2 : 20);
        CtcPrefixes prefixes;
        void *scratch = malloc(ctc_prefixes_size(output.frames, WIDTH));
        ctc_prefixes_start(&prefixes, output, WIDTH, scratch);
        int32_t texts[WIDTH][MOST_FRAMES] = {0}, before[WIDTH][MOST_FRAMES];
        check_prefix(&prefixes, 0, texts[0], 0);
        for (int length = 1; length <= output.frames; length++) {
            int parents[WIDTH];
            int32_t tokens[WIDTH];
            memcpy(before, texts, sizeof texts);
            for (int i = 0; i < WIDTH; i++) {
                parents[i] = random_below(key, 100 * length + i, length == 1 ? 1 : WIDTH);
                tokens[i] = 1 + random_below(key, 1000 * length + i, 2);
                memcpy(texts[i], before[parents[i]], sizeof texts[i]);
                texts[i][length - 1] = tokens[i];
            }
            ctc_prefixes_extend(&prefixes, parents, tokens, WIDTH);
            for (int i = 0; i < WIDTH; i++) check_prefix(&prefixes, i, texts[i], length);
        }
        free(scratch);
    }
}

TEST(the_best_path_merges_repeats_unless_a_blank_parts_them)
{
    const int32_t path[] = {BLANK, 1, 1, BLANK, 1, 2, 2, BLANK};
    float logprobs[COUNT_OF(path)][VOCABULARY];
    for (size_t t = 0; t < COUNT_OF(path); t++) {
        for (int v = 0; v < VOCABULARY; v++) logprobs[t][v] = v == path[t] ? -0.25f : -3;
    }
    CtcOutput output = {logprobs[0], COUNT_OF(path), VOCABULARY, BLANK};
    int32_t tokens[3];
    double logprob = 0;
    assert_int_equal(ctc_best_path(output, tokens, NULL, 3, &logprob), 3);
    assert_memory_equal(tokens, ((int32_t[]){1, 1, 2}), sizeof tokens);
    assert_near(logprob, -2, 0);
    assert_int_equal(ctc_best_path(output, tokens + 1, NULL, 2, &logprob), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_sums_over_paths_as_prefixes_are_reordered),
        cmocka_unit_test(the_best_path_merges_repeats_unless_a_blank_parts_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
