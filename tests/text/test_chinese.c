#include "tests/support/testing.h"

#include "text/chinese.h"

static void converts(Script script, const char *text, const char *expected)
{
    Error error;
    ChineseConverter converter = {0};
    char *converted = chinese_convert(&converter, script, text, &error);
    assert_ok(converted, error);
    assert_string_equal(converted, expected);
    free(converted);
    chinese_converter_free(&converter);
}

TEST(simplified_has_its_own_zhe)
{
    converts(SCRIPT_SIMPLIFIED, "她拿著書，坐著看什麼？睡著了，別著急",
             "她拿着书，坐着看什么？睡着了，别着急");
    converts(SCRIPT_SIMPLIFIED, "著火了，看著名單，討論著，配合著",
             "着火了，看着名单，讨论着，配合着");
    converts(SCRIPT_TRADITIONAL, "她拿着书", "她拿著書");
}

TEST(words_with_zhu_keep_it)
{
    static const char simplified[] = "什么著名，显著，著作，名著，土著，原著，编著，卓著，以此著称";
    converts(SCRIPT_SIMPLIFIED, "什麼著名，顯著，著作，名著，土著，原著，編著，卓著，以此著稱",
             simplified);
    converts(SCRIPT_SIMPLIFIED, simplified, simplified);
    converts(SCRIPT_SIMPLIFIED, "結合著名的著作看著", "结合著名的著作看着");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simplified_has_its_own_zhe),
        cmocka_unit_test(words_with_zhu_keep_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
