/* ARPA files, their scores against KenLM's, and those scores as tokens arrive. */
#include "decode/steering/arpa.h"
#include "tests/transcribe/results.h"

#define IRSTLM "tests/search/fixtures/irstlm.arpa"

/* As KenLM lays it out. */
#define SMALL                                                                                      \
    "\\data\\\nngram 1=5\nngram 2=2\n\n\\1-grams:\n-2\t<unk>\t0\n0\t<s>\t-0.5\n-1\t</s>\t0\n"      \
    "-0.5\tAB\t-0.25\n-1.5\tABC\t0\n\n\\2-grams:\n-0.125\t<s> AB\n-0.75\tAB </s>\n\n\\end\\\n"

static NgramModel lm;
static Error error;

static bool read_file(const char *path)
{
    ngram_free(&lm);
    return arpa_read(path, NULL, &lm, &error);
}

static int tear_down(void **state)
{
    (void)state;
    ngram_free(&lm);
    return 0;
}

static double score_sentence(const char *text)
{
    NgramHistory history = ngram_sentence_start();
    double sum = 0;
    for (size_t size = 0; (size = strcspn(text += strspn(text, " "), " \n")); text += size)
        sum += ngram_step(&lm, &history, word_key_of(text, size));
    return sum + ngram_step(&lm, &history, ngram_sentence_end());
}

TEST(scores_are_those_of_kenlm)
{
    assert_ok(read_file(IRSTLM), error);
    int count = 0;
    for (char *line = (char *)read_text("tests/search/fixtures/kenlm-scores.txt"); *line;
         line = strchr(line, '\n') + 1, count++) {
        double expected = strtod(line, &line);
        assert_near(score_sentence(line), expected, 1e-4);
    }
    assert_int_equal(count, 60);
}

TEST(a_file_reads_the_same_gzipped_or_as_windows_saves_it)
{
    scratch_text("small", SMALL);
    assert_int_equal(run_shell("gzip -k small && { printf '\\357\\273\\277'; sed 's/\\t/ /g; "
                               "s/$/\\r/' small; } >saved")
                         .status,
                     0);
    assert_int_equal(run_shell("iconv -t UTF-16 small >wide && gzip -k wide && "
                               "tr '\\n' '\\r' <small >mac")
                         .status,
                     0);
    static const char *const names[] = {"small", "small.gz", "saved", "wide", "wide.gz", "mac"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(read_file(scratch_path(names[i])), error);
        assert_near(score_sentence("AB ABC X"), -0.125 - (0.25 + 1.5) - 2 - 1, 1e-9);
    }
}

TEST(a_damaged_file_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"sed '/ABC/d' small", ":11: there are 4 1-grams, and the header says 5"},
        {"sed 's/-0.75/x/' small", ":14: expected a log-probability"},
        {"sed 's/<s> AB/<s>/' small", ":13: expected a log-probability"},
        {"sed 's/-1.5/nan/' small", ":10: expected a log-probability"},
        {"sed 's/2=2/9=2/' small", ":3: its order is above the limit"},
        {"sed 's/ABC/\\xe9/' small", ":10: not UTF-8"},
        {"head -n 13 small", "cut short"},
        {"gzip <small | head -c -4", "unexpected end of file"},
        {"echo iARPA", "compile-lm"},
        {"echo words", "not an ARPA file"},
    };
    scratch_text("small", SMALL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(run_shell("%s >bad", cases[i][0]).status, 0);
        assert_false(read_file(scratch_path("bad")));
        assert_contains(error.message, cases[i][1]);
    }
}

/* In log10, with a bonus of one for each word. */
static double fuse_text(const char *text, bool ends)
{
    Fusion fusion = {&lm, random_whisper(false)->tokenizer, 1 / M_LN10, 1};
    Hypothesis tokens = hypothesis_of(text);
    FusionState state = fusion_start();
    for (int i = 0; i < tokens.length; i++) fusion_feed(&fusion, &state, tokens.tokens[i]);
    if (ends) fusion_end(&fusion, &state);
    return fusion_score(&fusion, &state);
}

TEST(words_are_scored_without_their_punctuation_and_in_the_model_s_case)
{
    assert_ok(read_file(IRSTLM), error);
    assert_near(fuse_text(" \"The ŽÁBA,\" -@t well-known... Don't!", true),
                score_sentence("the žába at well-known don't") + 5, 1e-9);
    assert_ok(read_file(scratch_text("small", SMALL)), error);
    assert_near(fuse_text(" ab", true), -0.125 - 0.75 + 1, 1e-9);
}

TEST(an_unfinished_word_gets_its_best_ending_or_pays_for_its_spelling)
{
    assert_ok(read_file(scratch_text("small", SMALL)), error);
    assert_near(fuse_text(" a", false), -0.5 + 1, 1e-9);
    assert_near(fuse_text(" abc", false), -1.5 + 1, 1e-9);
    assert_near(fuse_text(" abx", false), -0.5 - 2 - 3 * 0.8 + 1, 1e-9);
    assert_near(fuse_text(" abx ", false), fuse_text(" abx", false), 1e-9);
}

/* The network likes x a little more than a, then b, and ends after two letters. */
static Hypothesis best_of(double weight, int width)
{
    enum { END = 260 };
    static Search search;
    Kernels kernels;
    assert_ok(kernels_init(&kernels, &error), error);
    Hypothesis liked = hypothesis_of("xab");
    search_start(&search,
                 &(SearchSettings){.width = width,
                                   .end_token = END,
                                   .max_length = 5,
                                   .text_end = END,
                                   .fusion = {&lm, random_whisper(false)->tokenizer, weight, 0}});
    while (search.live_count) {
        Query queries[2];
        for (int i = 0; i < search_query_count(&search); i++) {
            float logits[END + 1] = {0};
            for (int t = 0; t < 3; t++) logits[liked.tokens[t]] = 20 - 0.1f * (float)t;
            logits[END] = search.live[search_query(&search, i, &queries[i])].length < 2 ? -50 : 50;
            query_answer(&queries[i], &kernels, logits, END + 1);
        }
        search_advance(&search, queries);
    }
    return search.finished[0];
}

TEST(the_search_follows_the_language_model_and_keeps_it_out_of_the_log_probability)
{
    assert_ok(read_file(scratch_text("small", SMALL)), error);
    for (int width = 1; width <= 2; width++) {
        Hypothesis plain = best_of(0, width), fused = best_of(0.5, width);
        assert_memory_equal(plain.tokens, hypothesis_of("xx").tokens, 2 * sizeof(int32_t));
        assert_memory_equal(fused.tokens, hypothesis_of("ab").tokens, 2 * sizeof(int32_t));
        assert_near(fused.logprob, plain.logprob - 0.3, 1e-4);
        assert_near(fused.score, fused.logprob + 0.5 * M_LN10 * (-0.125 - 0.75), 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_those_of_kenlm),
        cmocka_unit_test(a_file_reads_the_same_gzipped_or_as_windows_saves_it),
        cmocka_unit_test(a_damaged_file_is_refused_with_its_line),
        cmocka_unit_test(words_are_scored_without_their_punctuation_and_in_the_model_s_case),
        cmocka_unit_test(an_unfinished_word_gets_its_best_ending_or_pays_for_its_spelling),
        cmocka_unit_test(
            the_search_follows_the_language_model_and_keeps_it_out_of_the_log_probability),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
