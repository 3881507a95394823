/* Against a walk through every sequence of symbols. */
#include "kernels/scalar/ctc_lattice.h"
#include "tests/support/numbers.h"

enum { MOST_FRAMES = 7, MOST_TOKENS = 4, VOCABULARY = 3, TRIALS = 400 };

typedef struct {
    double whole, best; /* probabilities */
    double through[MOST_FRAMES][VOCABULARY];
    CtcSpan spans[MOST_TOKENS];
} Enumeration;

/* Whether merging repeats and dropping blanks leaves the text. */
static bool spells_text(const CtcProblem *problem, const int *path, CtcSpan *spans)
{
    int count = 0;
    for (int t = 0; t < problem->frames; t++) {
        if (path[t] == problem->blank) continue;
        if (!t || path[t] != path[t - 1]) {
            if (count == problem->count || path[t] != problem->tokens[count]) return false;
            spans[count++].begin = t;
        }
        spans[count - 1].end = t + 1;
    }
    return count == problem->count;
}

static Enumeration enumerate(const CtcProblem *problem)
{
    Enumeration result = {0};
    for (int number = 0; number < (int)pow(VOCABULARY, problem->frames); number++) {
        int path[MOST_FRAMES] = {0};
        double logprob = 0;
        for (int t = 0, rest = number; t < problem->frames; t++, rest /= VOCABULARY) {
            path[t] = rest % VOCABULARY;
            logprob += problem->logprobs[t * VOCABULARY + path[t]];
        }
        CtcSpan spans[MOST_TOKENS] = {0};
        if (!spells_text(problem, path, spans)) continue;
        double chance = exp(logprob);
        result.whole += chance;
        for (int t = 0; t < problem->frames; t++) result.through[t][path[t]] += chance;
        if (chance <= result.best) continue;
        result.best = chance;
        memcpy(result.spans, spans, sizeof spans);
    }
    return result;
}

/* It lasts until the next call. Some are nearly flat, and some very sure of themselves. */
static CtcProblem random_problem(uint64_t key)
{
    static float logprobs[MOST_FRAMES * VOCABULARY];
    static int32_t tokens[MOST_TOKENS];
    CtcProblem problem = {
        logprobs, 1 + random_below(key, 0, MOST_FRAMES), VOCABULARY,
        tokens,   random_below(key, 1, MOST_TOKENS + 1), random_below(key, 2, VOCABULARY)};
    for (int i = 0; i < MOST_TOKENS; i++)
        tokens[i] = (problem.blank + 1 + random_below(key, 3 + i, VOCABULARY - 1)) % VOCABULARY;
    double sharpness = pow(5, (double)(key % 3));
    for (int t = 0; t < MOST_FRAMES; t++) {
        double terms[VOCABULARY], sum = 0;
        for (int v = 0; v < VOCABULARY; v++)
            sum += terms[v] = exp(sharpness * random_value(key, 100 + t * VOCABULARY + v));
        for (int v = 0; v < VOCABULARY; v++)
            logprobs[t * VOCABULARY + v] = (float)log(terms[v] / sum);
    }
    return problem;
}

static void *scratch_for(const CtcProblem *problem)
{
    return test_malloc(ctc_lattice_size(problem->frames, problem->count));
}

TEST(the_loss_and_its_gradient_count_every_path)
{
    int unfit = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        CtcProblem problem = random_problem(trial);
        Enumeration paths = enumerate(&problem);
        float gradient[MOST_FRAMES * VOCABULARY];
        for (size_t i = 0; i < COUNT_OF(gradient); i++) gradient[i] = 1;
        void *scratch = scratch_for(&problem);
        double loss = ctc_loss(&problem, scratch, 0.5f, gradient);
        assert_true(loss == ctc_loss(&problem, scratch, 0, NULL));
        test_free(scratch);

        bool fits = paths.whole > 0;
        unfit += !fits;
        assert_int_equal(loss != INFINITY, fits);
        if (fits) assert_near(loss, -log(paths.whole), 1e-5);
        for (int i = 0; i < problem.frames * VOCABULARY; i++) {
            double through = paths.through[i / VOCABULARY][i % VOCABULARY];
            double slope = fits ? expf(problem.logprobs[i]) - through / paths.whole : 0;
            assert_near(gradient[i], 1 + 0.5 * slope, 1e-5);
        }
    }
    assert_in_range(unfit, TRIALS / 10, TRIALS / 2);
}

TEST(the_alignment_is_the_likeliest_path)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        CtcProblem problem = random_problem(trial);
        Enumeration paths = enumerate(&problem);
        CtcSpan spans[MOST_TOKENS];
        memset(spans, 0xff, sizeof spans);
        void *scratch = scratch_for(&problem);
        assert_int_equal(ctc_align(&problem, scratch, spans), paths.whole > 0);
        test_free(scratch);
        for (int i = 0; i < problem.count; i++) {
            assert_int_equal(spans[i].begin, paths.spans[i].begin);
            assert_int_equal(spans[i].end, paths.spans[i].end);
        }
    }
}

/* With no repeats, there are (frames + count) choose (2 count) paths. */
TEST(a_long_flat_lattice_does_not_underflow_or_drift)
{
    enum { FRAMES = 1500, COUNT = 200 };
    static float logprobs[FRAMES * VOCABULARY], gradient[FRAMES * VOCABULARY];
    static int32_t tokens[COUNT];
    for (size_t i = 0; i < COUNT_OF(logprobs); i++) logprobs[i] = -logf(VOCABULARY);
    for (int i = 0; i < COUNT; i++) tokens[i] = 1 + i % 2;
    CtcProblem problem = {logprobs, FRAMES, VOCABULARY, tokens, COUNT, 0};
    double paths = lgamma(FRAMES + COUNT + 1) - lgamma(2 * COUNT + 1) - lgamma(FRAMES - COUNT + 1);
    void *scratch = scratch_for(&problem);
    assert_near(ctc_loss(&problem, scratch, 1, gradient), -FRAMES * (double)logprobs[0] - paths,
                1e-3);
    test_free(scratch);
    for (const float *row = gradient; row < gradient + COUNT_OF(gradient); row += VOCABULARY)
        assert_near(row[0] + row[1] + row[2], 0, 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_loss_and_its_gradient_count_every_path),
        cmocka_unit_test(the_alignment_is_the_likeliest_path),
        cmocka_unit_test(a_long_flat_lattice_does_not_underflow_or_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
