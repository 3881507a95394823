#include "base/json.h"
#include "base/random.h"
#include "tests/support/testing.h"
#include "text/normalize/normalize.h"

static void expect(Normalizer normalizer, const char *text, const char *expected)
{
    Error error;
    char *result = text_normalize(normalizer, text, &error);
    assert_ok(result, error);
    assert_string_equal(result, expected);
    free(result);
}

TEST(none_only_tidies_white_space)
{
    expect(NORMALIZE_NONE, " Hi,\u00a0 Cafe\u0301!\t\u3000[x] ", "Hi, Cafe\u0301! [x]");
    expect(NORMALIZE_NONE, "  ", "");
}

TEST(basic_folds_case_and_forms_and_drops_punctuation)
{
    expect(NORMALIZE_BASIC, "Cafe\u0301, NOIR… (well-known) $5!", "caf\u00e9 noir well known 5");
    expect(NORMALIZE_BASIC, "STRASSE Straße ΟΔΟΣ οδος İyi", "strasse strasse οδοσ οδοσ iyi");
    expect(NORMALIZE_BASIC, "ＡＢＣ１ ﬁne soft\u00adly\u200e。你好，世界",
           "abc1 fine softly 你好 世界");
    expect(NORMALIZE_BASIC, "?!", "");
}

TEST(basic_keeps_marks_and_apostrophes_inside_words)
{
    expect(NORMALIZE_BASIC, "यह किताब है। น้อง كَتَبَ", "यह किताब है น้อง كَتَبَ");
    expect(NORMALIZE_BASIC, "Don’t don´t l'été мʼята", "don't don't l'été м'ята");
    expect(NORMALIZE_BASIC, "‘tis the boys' 'own' a''b '", "tis the boys own a b");
}

/* tests/reference/score_fixture.py makes the stored texts. */
TEST(english_agrees_with_whisper_normalizer)
{
    Error error;
    json_t *all = json_read_object("tests/score/fixtures/expected.json", &error);
    assert_ok(all, error);
    const json_t *cases = json_object_get(all, "english");
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *item = json_array_get(cases, i);
        expect(NORMALIZE_ENGLISH, json_string_value(json_array_get(item, 0)),
               json_string_value(json_array_get(item, 1)));
    }
    json_decref(all);
}

TEST(english_differs_from_it_as_documented)
{
    static const char *const cases[][2] = {
        {"don’t", "do not"},
        {"twenty-ninth", "29th"},
        {"one dollar, 1.5, 8.1%", "$1 1.5 8.1%"},
        {"three point double six", "3.66"},
        {"2 and a half", "2.5"},
        {"two thousand million", "2000000000"},
        {"a rallying point and so...", "a rallying point and so"},
        {"spiritualising skilful", "spiritualizing skillful"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(NORMALIZE_ENGLISH, cases[i][0], cases[i][1]);
}

TEST(english_loses_nothing_of_unfinished_or_huge_numbers)
{
    static const char *const cases[][2] = {
        {"minus", "minus"},
        {"five point", "5 point"},
        {"five dollars and", "$5 and"},
        {"a (b c [d", "a b c d"},
        {"123456789012345678901234567890 million", "123456789012345678901234567890 1000000"},
        {"nine trillion trillion", "9000000000000 1000000000000"},
        {"1.2345 thousand", "1.2345 1000"},
        {"0.0 million", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(NORMALIZE_ENGLISH, cases[i][0], cases[i][1]);
}

/* Says a number from 1 to 999. */
static void say_group(uint64_t n, bool british, Buffer *out)
{
    static const char *const small[] = {"",        "one",     "two",       "three",    "four",
                                        "five",    "six",     "seven",     "eight",    "nine",
                                        "ten",     "eleven",  "twelve",    "thirteen", "fourteen",
                                        "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"};
    static const char *const tens[] = {"",      "",      "twenty",  "thirty", "forty",
                                       "fifty", "sixty", "seventy", "eighty", "ninety"};
    uint64_t rest = n % 100;
    if (n >= 100)
        buffer_printf(out, "%s hundred %s", small[n / 100], british && rest ? "and " : "");
    buffer_printf(out, "%s-%s ", tens[rest / 10], small[rest < 20 ? rest : rest % 10]);
}

TEST(spoken_cardinals_come_back_as_their_digits)
{
    static const char *const scales[] = {"trillion,", "billion,", "million,", "thousand,", ""};
    for (uint64_t trial = 0; trial < 2000; trial++) {
        Buffer said = {0};
        unsigned long long value = 0;
        for (size_t k = 0; k < COUNT_OF(scales); k++) {
            static const uint64_t limits[] = {1, 1, 100, 1000};
            uint64_t group = random_mix(trial, k) % limits[random_mix(trial, k + 10) % 4];
            value = value * 1000 + group;
            if (!group) continue;
            say_group(group, trial % 2, &said);
            buffer_append_text(&said, scales[k]);
        }
        char digits[24];
        snprintf(digits, sizeof digits, "%llu", value);
        if (value > 1) expect(NORMALIZE_ENGLISH, said.data, digits);
        buffer_free(&said);
    }
}

TEST(bad_text_is_refused)
{
    Error error;
    assert_null(text_normalize(NORMALIZE_BASIC, "caf\xe9", &error));
    assert_contains(error.message, "not valid UTF-8");
    Buffer marks = {0};
    for (int i = 0; i <= NORMALIZE_MAX_MARKS; i++) buffer_append_text(&marks, "\u0301");
    assert_null(text_normalize(NORMALIZE_BASIC, marks.data, &error));
    assert_contains(error.message, "combining marks in a row");
    buffer_free(&marks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_only_tidies_white_space),
        cmocka_unit_test(basic_folds_case_and_forms_and_drops_punctuation),
        cmocka_unit_test(basic_keeps_marks_and_apostrophes_inside_words),
        cmocka_unit_test(english_agrees_with_whisper_normalizer),
        cmocka_unit_test(english_differs_from_it_as_documented),
        cmocka_unit_test(english_loses_nothing_of_unfinished_or_huge_numbers),
        cmocka_unit_test(spoken_cardinals_come_back_as_their_digits),
        cmocka_unit_test(bad_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
