/* tests/reference/score_fixture.py makes the stored figures. */
#include <math.h>

#include "base/json.h"
#include "base/random.h"
#include "score/bleu.h"
#include "score/chrf.h"
#include "score/errors.h"
#include "tests/support/testing.h"

static json_t *read_expected(const char *name)
{
    Error error;
    json_t *all = json_read_object("tests/score/fixtures/expected.json", &error);
    assert_ok(all, error);
    json_t *cases = json_incref(json_object_get(all, name));
    json_decref(all);
    assert_true(json_array_size(cases) > 0);
    return cases;
}

static const char *text_at(const json_t *array, size_t index)
{
    return json_string_value(json_array_get(array, index));
}

static ErrorCounts count(const char *reference, const char *hypothesis, Unit unit)
{
    Error error;
    ErrorCounts counts = {0};
    assert_ok(errors_count(reference, hypothesis, unit, &counts, &error), error);
    return counts;
}

TEST(each_count_is_the_same_as_in_jiwer)
{
    json_t *cases = read_expected("errors");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *item = json_array_get(cases, i);
        for (Unit unit = UNIT_WORD; unit <= UNIT_CHARACTER; unit++) {
            ErrorCounts counts = count(text_at(item, 0), text_at(item, 1), unit);
            const json_t *expected = json_array_get(item, 2 + unit);
            assert_int_equal(counts.substitutions, json_integer_value(json_array_get(expected, 0)));
            assert_int_equal(counts.deletions, json_integer_value(json_array_get(expected, 1)));
            assert_int_equal(counts.insertions, json_integer_value(json_array_get(expected, 2)));
        }
    }
    json_decref(cases);
}

TEST(rates_pool_utterances_and_can_pass_100)
{
    Error error;
    ErrorCounts counts = count("a b c", "a c", UNIT_WORD);
    assert_ok(errors_count("", "x y z w", UNIT_WORD, &counts, &error), error);
    assert_ok(errors_count("d", "", UNIT_WORD, &counts, &error), error);
    assert_true(errors_rate(counts) == 150);
    assert_true(isnan(errors_rate(count("", "x", UNIT_WORD))));
    assert_true(errors_rate(count("你好 世界", "你好世界", UNIT_CHARACTER)) == 20);
    assert_true(errors_rate(count("你好 世界", "你 好世间", UNIT_NON_SPACE)) == 25);
}

TEST(a_text_beyond_the_limit_is_refused)
{
    Error error;
    ErrorCounts counts = {0};
    char *text = memset(calloc(MAX_TOKENS + 2, 1), 'a', MAX_TOKENS + 1);
    assert_false(errors_count("a", text, UNIT_CHARACTER, &counts, &error));
    assert_contains(error.message, "hypothesis has more than the limit of 2000000 characters");
    assert_int_equal(count("a", text + 1, UNIT_CHARACTER).insertions, MAX_TOKENS - 1);
    free(text);
}

TEST(bleu_and_chrf_are_the_same_as_in_sacrebleu)
{
    Error error;
    json_t *cases = read_expected("bleu");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *item = json_array_get(cases, i);
        const json_t *said = json_array_get(item, 0), *heard = json_array_get(item, 1);
        uint64_t counts[BLEU_COUNTS] = {0}, characters[CHRF_COUNTS] = {0};
        for (size_t k = 0; k < json_array_size(said); k++) {
            assert_ok(bleu_count(text_at(said, k), text_at(heard, k), counts, &error), error);
            assert_ok(chrf_count(text_at(said, k), text_at(heard, k), characters, &error), error);
        }
        assert_true(fabs(bleu_score(counts) - json_number_value(json_array_get(item, 2))) < 1e-5);
        assert_true(fabs(chrf_score(characters) - json_number_value(json_array_get(item, 3))) <
                    1e-5);
    }
    json_decref(cases);
}

/* sclite's counts for each pair of lines in the scratch files ref.trn and hyp.trn. */
static void run_sclite(ErrorCounts *counts, size_t utterances)
{
    Run run = run_shell("sctk sclite -r ref.trn trn -h hyp.trn trn -i spu_id -o pralign stdout");
    assert_int_equal(run.status, 0);
    const char *at = run.out, *label = "Scores: (#C #S #D #I)";
    for (size_t i = 0; i < utterances; i++) {
        assert_non_null(at = strstr(at, label));
        char *end = NULL;
        size_t correct = strtoul(at + strlen(label), &end, 10);
        counts[i].substitutions = strtoul(end, &end, 10);
        counts[i].deletions = strtoul(end, &end, 10);
        counts[i].insertions = strtoul(end, &end, 10);
        counts[i].length = correct + counts[i].substitutions + counts[i].deletions;
        at = end;
    }
}

static size_t sclite_cost(ErrorCounts counts)
{
    return 4 * counts.substitutions + 3 * (counts.deletions + counts.insertions);
}

/* Each program's alignment is the cheapest by its own costs, so each bounds the other's. */
TEST(sclite_differs_only_as_its_costs_require)
{
    if (run_shell("command -v sctk").status != 0) SKIP("the sctk package is not installed");
    enum { UTTERANCES = 200 };
    ErrorCounts ours[UTTERANCES], theirs[UTTERANCES];
    Buffer files[2] = {{0}};
    for (size_t i = 0; i < UTTERANCES; i++) {
        char said[64] = "a b c d e ", heard[64] = "d e x y z ";
        for (size_t k = 0, n = 0, m = 0; i && k < 15; k++) {
            uint64_t draw = random_mix(i, k), edit = draw / 400 % 15;
            char word = (char)('a' + draw % 20), other = (char)('a' + draw / 20 % 20);
            if (edit != 0) n += (size_t)sprintf(said + n, "%c ", word);
            if (edit != 1) m += (size_t)sprintf(heard + m, "%c ", edit == 2 ? other : word);
        }
        ours[i] = count(said, heard, UNIT_WORD);
        buffer_printf(&files[0], "%s(s_%03zu)\n", said, i);
        buffer_printf(&files[1], "%s(s_%03zu)\n", heard, i);
    }
    scratch_text("ref.trn", files[0].data);
    scratch_text("hyp.trn", files[1].data);
    run_sclite(theirs, UTTERANCES);
    size_t equal = 0;
    for (size_t i = 0; i < UTTERANCES; i++) {
        assert_int_equal(ours[i].length, theirs[i].length);
        assert_true(errors_total(ours[i]) <= errors_total(theirs[i]));
        assert_true(sclite_cost(theirs[i]) <= sclite_cost(ours[i]));
        equal += errors_total(ours[i]) == errors_total(theirs[i]);
    }
    assert_int_equal(errors_total(ours[0]), 5);
    assert_int_equal(errors_total(theirs[0]), 6);
    assert_int_equal(equal, UTTERANCES - 1);
    buffer_free(&files[0]);
    buffer_free(&files[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_count_is_the_same_as_in_jiwer),
        cmocka_unit_test(rates_pool_utterances_and_can_pass_100),
        cmocka_unit_test(a_text_beyond_the_limit_is_refused),
        cmocka_unit_test(bleu_and_chrf_are_the_same_as_in_sacrebleu),
        cmocka_unit_test(sclite_differs_only_as_its_costs_require),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
