#include <math.h>

#include "base/options/options.h"
#include "tests/support/testing.h"

typedef struct {
    bool quiet;
    int count, colour;
    double ratio;
    char *language;
} Values;

static const Option options[] = {
    {{.name = "quiet"}, .type = OPTION_SWITCH, .offset = offsetof(Values, quiet)},
    {{.name = "count", .preset = "5"}, OPTION_INT, offsetof(Values, count), 1, 9, NULL},
    {{.name = "colour", .argument = "red|green", .preset = "green"},
     .type = OPTION_CHOICE,
     .offset = offsetof(Values, colour)},
    {{.name = "ratio"}, OPTION_REAL, offsetof(Values, ratio), 0, 1, NULL},
    {{.name = "language"}, .type = OPTION_TEXT, .offset = offsetof(Values, language)},
};
static const OptionTable table = {options, COUNT_OF(options), sizeof(Values)};

TEST(defaults_are_set_and_copies_are_independent)
{
    Error error;
    Values values, copy;
    assert_ok(options_init(&table, &values, &error), error);
    assert_true(!values.quiet && values.count == 5 && values.colour == 1 && isnan(values.ratio));
    assert_ok(options_set(&table, &values, "language", "de", &error), error);
    assert_ok(options_set(&table, &values, "ratio", "0.25", &error), error);
    assert_ok(options_set(&table, &values, "quiet", "true", &error), error);
    assert_ok(options_copy(&table, &copy, &values, &error), error);
    options_free(&table, &values);
    assert_string_equal(copy.language, "de");
    assert_true(copy.quiet && copy.ratio == 0.25);
    options_free(&table, &copy);
}

TEST(wrong_values_are_refused_by_name)
{
    static const char *const cases[][3] = {
        {"count", "0", "count: '0' is not a whole number from 1 to 9"},
        {"count", "2.5", "whole number"},
        {"count", "3x", "whole number"},
        {"count", "", "whole number"},
        {"ratio", "nan", "not a number"},
        {"colour", "gree", "not one of red|green"},
        {"quiet", "maybe", "not one of false|true"},
        {"langauge", "en", "did you mean language?"},
        {"lang", "en", "did you mean language?"},
        {"x\ny\xff", "", "x?y?: no such option"},
    };
    Error error;
    Values values;
    assert_ok(options_init(&table, &values, &error), error);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(options_set(&table, &values, cases[i][0], cases[i][1], &error));
        assert_int_equal(error.status, ASR_ERROR_USAGE);
        assert_contains(error.message, cases[i][2]);
    }
    assert_int_equal(values.count, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_set_and_copies_are_independent),
        cmocka_unit_test(wrong_values_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
