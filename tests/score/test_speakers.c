/* tests/reference/speaker_scores.py makes the stored figures. */
#include <math.h>

#include "base/json.h"
#include "base/random.h"
#include "score/speakers/assignment.h"
#include "score/speakers/attribution.h"
#include "score/speakers/cast.h"
#include "score/speakers/der.h"
#include "tests/support/testing.h"

static double number_at(const json_t *array, size_t index)
{
    return json_number_value(json_array_get(array, index));
}

static Cues turns_of(const json_t *item, const char *side)
{
    Cues cues = {0};
    Error error;
    const json_t *turns = json_object_get(item, side);
    for (size_t i = 0; i < json_array_size(turns); i++) {
        Cue cue = {0};
        assert_int_equal(json_unpack(json_array_get(turns, i), "[sFFs]", &cue.speaker, &cue.start,
                                     &cue.end, &cue.text),
                         0);
        assert_ok(cues_add(&cues, cue, &error), error);
    }
    return cues;
}

static void check_der(const Cues *said, const Cues *heard, const json_t *expected)
{
    Error error;
    Cues scored = {&(Cue){.end = number_at(expected, 2)}, .count = 1};
    DerRules rules = {number_at(expected, 0), json_is_true(json_array_get(expected, 1)), &scored};
    DerTimes times = {0};
    assert_ok(der_count(said, heard, rules, &times, &error), error);
    double parts[] = {times.speech, times.missed, times.false_alarm, times.confusion};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (fabs(parts[i] - number_at(expected, 3 + i)) > 1e-5)
            fail_msg("part %zu is %f in %s", i, parts[i], json_dumps(expected, 0));
    }
}

TEST(figures_are_those_of_pyannote_and_meeteval)
{
    Error error;
    json_t *all = json_read_object("tests/score/fixtures/speakers.json", &error);
    assert_ok(all, error);
    const json_t *cases = json_object_get(all, "cases");
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *item = json_array_get(cases, i), *der = json_object_get(item, "der");
        Cues said = turns_of(item, "reference"), heard = turns_of(item, "hypothesis");
        for (size_t k = 0; k < json_array_size(der); k++)
            check_der(&said, &heard, json_array_get(der, k));
        AttributionCounts counts = {0};
        assert_ok(attribution_count(&said, &heard, NORMALIZE_BASIC, UNIT_WORD, &counts, &error),
                  error);
        const json_t *cpwer = json_object_get(item, "cpwer"), *wder = json_object_get(item, "wder");
        assert_int_equal(errors_total(counts.permuted), number_at(cpwer, 0));
        assert_int_equal(counts.permuted.length, number_at(cpwer, 1));
        assert_int_equal(counts.misattributed, number_at(wder, 0));
        assert_int_equal(counts.aligned, number_at(wder, 1));
        cues_free(&said);
        cues_free(&heard);
    }
    json_decref(all);
}

static double best_by_trying_all(GainTable table, size_t row, unsigned taken)
{
    if (row == table.rows) return 0;
    double best = best_by_trying_all(table, row + 1, taken);
    for (size_t j = 0; j < table.columns; j++) {
        if (taken >> j & 1) continue;
        best = fmax(best, table.gains[row * table.columns + j] +
                              best_by_trying_all(table, row + 1, taken | 1u << j));
    }
    return best;
}

TEST(the_assignment_is_the_best_of_all)
{
    for (uint64_t seed = 0; seed < 490; seed++) {
        Error error;
        double gains[36], total = 0;
        GainTable table = {gains, seed % 7, seed / 7 % 7};
        for (size_t i = 0; i < COUNT_OF(gains); i++)
            gains[i] = seed % 2 ? random_uniform(seed, i) : (double)(random_mix(seed, i) % 4);
        size_t *columns = assignment_solve(table, &error);
        assert_ok(columns, error);
        unsigned taken = 0;
        for (size_t i = 0; i < table.rows; i++) {
            if (columns[i] == UNASSIGNED) continue;
            assert_false(taken >> columns[i] & 1);
            taken |= 1u << columns[i];
            total += gains[i * table.columns + columns[i]];
        }
        assert_true(fabs(total - best_by_trying_all(table, 0, 0)) < 1e-9);
        free(columns);
    }
}

TEST(an_empty_side_is_all_errors_and_a_crowd_is_refused)
{
    Error error;
    Cues none = {0}, crowd = {0}, one = {&(Cue){1, 3, "a b c", .speaker = "Ann"}, .count = 1};
    DerTimes times = {0};
    AttributionCounts counts = {0};
    assert_ok(der_count(&one, &none, (DerRules){0}, &times, &error) &&
                  der_count(&none, &one, (DerRules){0}, &times, &error) &&
                  attribution_count(&one, &none, NORMALIZE_BASIC, UNIT_WORD, &counts, &error) &&
                  attribution_count(&none, &one, NORMALIZE_BASIC, UNIT_WORD, &counts, &error),
              error);
    assert_true(der_rate(times) == 200 && errors_rate(counts.permuted) == 200);
    assert_true(isnan(attribution_wder(counts)));
    for (int i = 0; i <= MAX_SCORED_SPEAKERS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        assert_ok(cues_add(&crowd, (Cue){i, i + 1, "a", .speaker = name}, &error), error);
    }
    assert_false(der_count(&crowd, &one, (DerRules){0}, &times, &error));
    assert_contains(error.message, "limit of 500 speakers");
    cues_free(&crowd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_are_those_of_pyannote_and_meeteval),
        cmocka_unit_test(the_assignment_is_the_best_of_all),
        cmocka_unit_test(an_empty_side_is_all_errors_and_a_crowd_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
