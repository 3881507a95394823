/* The search that proves its result, alone and with CTC, on decoders with two words. */
#include "tests/search/ctc_paths.h"

enum { LONGEST = 4 };

/* The logit of a token after a text. */
typedef float Decoder(uint64_t key, const int32_t *text, int length, int32_t token);

static Search search;

static float random_decoder(uint64_t key, const int32_t *text, int length, int32_t token)
{
    for (int i = 0; i < length; i++) key = random_mix(key, text[i]);
    return token == BLANK ? -INFINITY : 2 * random_value(key, 100 + token);
}

/* Returns the number of steps. */
static int run_search(Decoder *decoder, uint64_t key, SearchSettings settings, CtcOutput output)
{
    static Kernels kernels;
    static CtcPrefixes prefixes;
    Error error;
    assert_ok(kernels.name || kernels_init(&kernels, &error), error);
    void *scratch = malloc(ctc_prefixes_size(output.frames, settings.width));
    ctc_prefixes_start(&prefixes, output, settings.width, scratch);
    settings.end_token = END;
    settings.ctc = settings.ctc_weight > 0 ? &prefixes : NULL;
    int steps = 0;
    for (search_start(&search, &settings); search.live_count; steps++) {
        Query queries[MAX_HYPOTHESES];
        for (int i = 0; i < search_query_count(&search); i++) {
            const Hypothesis *live = &search.live[search_query(&search, i, &queries[i])];
            float logits[VOCABULARY];
            for (int v = 0; v < VOCABULARY; v++)
                logits[v] = decoder(key, live->tokens, live->length, v);
            query_answer(&queries[i], &kernels, logits, VOCABULARY);
        }
        search_advance(&search, queries);
    }
    free(scratch);
    return steps;
}

static double score_text(uint64_t key, SearchSettings settings, CtcOutput output,
                         const int32_t *text, int length)
{
    double sum = 0, weight = settings.ctc_weight;
    for (int i = 0; i <= length; i++) {
        double total = 0;
        for (int v = 0; v < VOCABULARY; v++) total += expf(random_decoder(key, text, i, v));
        sum += random_decoder(key, text, i, i < length ? text[i] : END) - log(total);
    }
    if (weight > 0) sum = (1 - weight) * sum + weight * sum_paths(output, text, length, true);
    return isnan(settings.length_penalty) ? sum / fmax(length, 1) : sum;
}

static int compare_descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

TEST(a_beam_that_drops_nothing_finds_the_best_texts)
{
    for (uint64_t key = 0; key < 80; key++) {
        CtcOutput output = random_output(key, 2 + (int)key % 5, 3);
        SearchSettings settings = {.width = 1 << LONGEST,
                                   .length_penalty = key % 3 ? 0 : NAN,
                                   .max_length = LONGEST,
                                   .proven = 1 + (int)key / 40,
                                   .ctc_weight = (double)(key % 4) / 3};
        double scores[2 << LONGEST];
        int count = 0;
        for (int length = 0; length <= LONGEST; length++) {
            for (int bits = 0; bits < 1 << length; bits++) {
                int32_t text[LONGEST] = {0};
                for (int i = 0; i < length; i++) text[i] = 1 + (bits >> i & 1);
                scores[count++] = score_text(key, settings, output, text, length);
            }
        }
        qsort(scores, count, sizeof *scores, compare_descending);
        run_search(random_decoder, key, settings, output);
        for (int i = 0; i < settings.proven; i++) {
            const Hypothesis *found = &search.finished[i];
            assert_near(found->score, scores[i], 1e-4);
            assert_near(score_text(key, settings, output, found->tokens, found->length), scores[i],
                        1e-4);
        }
    }
}

/* Says word 1 `key` times, and at each step would rather end than say word 2. */
static float impatient_decoder(uint64_t key, const int32_t *text, int length, int32_t token)
{
    (void)text;
    if (token == END) return length == (int)key ? 9 : -7;
    return token == BLANK ? -INFINITY : token == 1 ? 0 : -9;
}

TEST(poor_early_endings_do_not_stop_the_search_and_a_proof_does)
{
    SearchSettings settings = {.width = 2, .max_length = MAX_HYPOTHESIS_LENGTH};
    run_search(impatient_decoder, 600, settings, (CtcOutput){0});
    assert_int_equal(search.finished[0].length, 0);
    settings.proven = 1;
    assert_int_equal(run_search(impatient_decoder, 600, settings, (CtcOutput){0}), 601);
    assert_int_equal(search.finished[0].length, 600);
    for (int i = 0; i < 600; i++) assert_int_equal(search.finished[0].tokens[i], 1);
}

TEST(ctc_overrules_the_decoder_at_a_beam_of_one)
{
    const float no = -30, logprobs[][VOCABULARY] = {
                              {no, no, 0, no}, {0, no, no, no}, {no, no, 0, no}, {0, no, no, no}};
    SearchSettings settings = {.width = 1, .max_length = 9, .proven = 1, .ctc_weight = 0.5};
    run_search(impatient_decoder, 7, settings, (CtcOutput){logprobs[0], 4, VOCABULARY, BLANK});
    assert_int_equal(search.finished[0].length, 2);
    assert_memory_equal(search.finished[0].tokens, ((int32_t[]){2, 2}), 2 * sizeof(int32_t));
}

TEST(the_end_is_scored_even_when_the_decoder_does_not_offer_it)
{
    static CtcPrefixes prefixes;
    const float logprobs[VOCABULARY] = {0, -30, -30, -INFINITY};
    void *scratch = malloc(ctc_prefixes_size(1, 1));
    ctc_prefixes_start(&prefixes, (CtcOutput){logprobs, 1, VOCABULARY, BLANK}, 1, scratch);
    search_start(&search, &(SearchSettings){1, .end_token = END, .max_length = 9, .proven = 1,
                                            .ctc = &prefixes, .ctc_weight = 0.5});
    Query query;
    search_query(&search, 0, &query);
    assert_true(query.watching && query.watched == END);
    query.candidates[query.count++] = (Candidate){1, 0};
    query.watched_logprob = -12;
    search_advance(&search, &query);
    assert_int_equal(search.live_count, 0);
    assert_near(search.finished[0].score, -6, 1e-6);
    free(scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_beam_that_drops_nothing_finds_the_best_texts),
        cmocka_unit_test(poor_early_endings_do_not_stop_the_search_and_a_proof_does),
        cmocka_unit_test(ctc_overrules_the_decoder_at_a_beam_of_one),
        cmocka_unit_test(the_end_is_scored_even_when_the_decoder_does_not_offer_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
