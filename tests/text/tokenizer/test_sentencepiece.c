/* Against what tests/reference/parakeet_random.py stored from `tokenizers`. */
#include "base/json.h"
#include "tests/support/parakeets.h"

#define FIXTURE RANDOM_PARAKEET_TDT "/tokenizer.json"

TEST(ids_and_decoded_text_match_the_tokenizers_library)
{
    Error error;
    json_t *root =
        json_read_object("tests/text/tokenizer/fixtures/sentencepiece_cases.json", &error);
    Tokenizer *tokenizer = tokenizer_load(FIXTURE, &error);
    assert_ok(root && tokenizer, error);
    const json_t *cases = json_object_get(root, "cases");
    assert_true(json_array_size(cases) > 40);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *row = json_array_get(cases, i), *expected = json_array_get(row, 1);
        const char *text = json_string_value(json_array_get(row, 0));
        Buffer ids = {0}, decoded = {0};
        assert_ok(tokenizer_encode(tokenizer, text, &ids, &error), error);
        if (ids.size != json_array_size(expected) * sizeof(int32_t)) fail_msg("'%s'", text);
        for (size_t t = 0, size = 0; t < json_array_size(expected); t++) {
            int32_t id = ((int32_t *)ids.data)[t];
            if (id != json_integer_value(json_array_get(expected, t))) fail_msg("'%s'", text);
            const char *bytes = tokenizer_bytes(tokenizer, id, &size);
            buffer_append(&decoded, bytes, size);
        }
        /* The library drops the first word's space. */
        assert_string_equal(buffer_text(&decoded) + (decoded.size > 0),
                            json_string_value(json_array_get(row, 2)));
        buffer_free(&ids);
        buffer_free(&decoded);
    }
    tokenizer_free(tokenizer);
    json_decref(root);
}

TEST(control_tokens_have_no_bytes_whatever_their_flag_but_digits_do)
{
    Error error;
    Tokenizer *tokenizer = tokenizer_load(FIXTURE, &error);
    assert_ok(tokenizer, error);
    static const char *const added[] = {"<unk>", "<|nospeech|>", "<pad>", "<blank>", "0", "9"};
    for (size_t i = 0, size = 0; i < COUNT_OF(added); i++) {
        int32_t id = tokenizer_find_added(tokenizer, added[i]);
        assert_true(id >= 0);
        tokenizer_bytes(tokenizer, id, &size);
        assert_int_equal(size, added[i][0] != '<');
    }
    tokenizer_free(tokenizer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_and_decoded_text_match_the_tokenizers_library),
        cmocka_unit_test(control_tokens_have_no_bytes_whatever_their_flag_but_digits_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
