/* Chinese keeps to the script that the language names. */
#include "tests/transcribe/results.h"
#include "transcribe/segments/chinese_script.h"
#include "transcribe/timing/words.h"

/* Returns the text, then each word after a bar. */
static const char *convert(const char *options, const char *language, const char *text)
{
    static char listing[200];
    Error error;
    const Model *model = random_whisper(false);
    Window window = {
        options_of("%s", options), {.count = 300}, .language = random_language(language)};
    DecodeResult result = {{hypothesis_of(text)}, .count = 1};
    SegmentQueue queue = {0};
    Alignment alignment = {0};
    ChineseConverter converter = {0};
    assert_ok(segments_add(model, &window, &result, result.hypotheses[0].tokens,
                           result.hypotheses[0].length, &queue, &error),
              error);
    words_list_tokens(model, &queue, &alignment);
    assert_ok(words_attach(model, &window, &alignment, &queue, &error) &&
                  segments_unify_script(&converter, model, &window, &queue, &error),
              error);
    int used = snprintf(listing, sizeof listing, "%s", queue.first->public.text);
    for (const asr_word *word = queue.first->public.words; word; word = word->next)
        used += snprintf(listing + used, sizeof listing - used, "|%s", word->text);
    segments_free(&queue);
    chinese_converter_free(&converter);
    return listing;
}

TEST(mixed_scripts_become_the_one_that_was_asked_for)
{
    assert_string_equal(convert("language=zh-Hans", "zh", "頭发很長"), "头发很长|头|发|很|长");
    assert_string_equal(convert("", "zh", "頭发很長"), "头发很长|头|发|很|长");
    assert_string_equal(convert("language=zh-Hant", "zh", "头发很長"), "頭髮很長|頭|髮|很|長");
    assert_string_equal(convert("language=en,ZH-tw", "zh", "发现"), "發現|發|現");
    assert_string_equal(convert("language=yue,en", "yue", "发现"), "發現|發|現");
}

TEST(japanese_and_the_reference_algorithm_are_left_alone)
{
    assert_string_equal(convert("", "ja", "長"), "長|長");
    assert_string_equal(convert("reference", "zh", "長"), "長|長");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_scripts_become_the_one_that_was_asked_for),
        cmocka_unit_test(japanese_and_the_reference_algorithm_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
