#include "base/json.h"
#include "base/random.h"
#include "tests/support/testing.h"
#include "text/tokenizer/spaced_words.h"
#include "text/tokenizer/tokenizer.h"
#include "text/tokenizer/vocabulary.h"

/* Both by tests/reference/vocabulary_fixture.py. */
#define FIXTURE "tests/text/tokenizer/fixtures/vocabulary.json"
#define CASES "tests/text/tokenizer/fixtures/vocabulary_cases.json"

static json_t *read_json(const char *path)
{
    Error error;
    json_t *root = json_read_object(path, &error);
    assert_ok(root, error);
    return root;
}

/* Returns the file's path. */
static const char *learn(const char *const *texts, size_t count, int size)
{
    Error error;
    Buffer json = {0};
    assert_ok(vocabulary_learn(texts, count, size, &json, &error), error);
    const char *path = scratch_file("tokenizer.json", json.data, json.size);
    buffer_free(&json);
    return path;
}

static const char *learn_fixture(const json_t *cases)
{
    const char *texts[16];
    const json_t *list = json_object_get(cases, "texts");
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = json_string_value(json_array_get(list, i));
    return learn(texts, json_array_size(list),
                 (int)json_integer_value(json_object_get(cases, "size")));
}

static Tokenizer *load(const char *path)
{
    Error error;
    Tokenizer *tokenizer = tokenizer_load(path, &error);
    assert_ok(tokenizer, error);
    return tokenizer;
}

/* Appends the tokens' bytes, each followed by `mark`, and returns their ids. */
static json_t *encode(const Tokenizer *tokenizer, const char *text, const char *mark, Buffer *out)
{
    Error error;
    Buffer ids = {0};
    assert_ok(tokenizer_encode(tokenizer, text, &ids, &error), error);
    json_t *list = json_array();
    for (size_t i = 0; i < ids.size / sizeof(int32_t); i++) {
        int32_t id = ((int32_t *)ids.data)[i];
        size_t size = 0;
        const char *bytes = tokenizer_bytes(tokenizer, id, &size);
        buffer_printf(out, "%.*s%s", (int)size, bytes, mark);
        json_array_append_new(list, json_integer(id));
    }
    buffer_free(&ids);
    return list;
}

static void assert_tokens(const char *path, const char *text, const char *expected)
{
    Tokenizer *tokenizer = load(path);
    Buffer tokens = {0};
    json_decref(encode(tokenizer, text, "/", &tokens));
    assert_string_equal(buffer_text(&tokens), expected);
    buffer_free(&tokens);
    tokenizer_free(tokenizer);
}

static void assert_within(json_t *ours, const json_t *theirs)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(ours, key, value)
    {
        if (strcmp(key, "model") != 0 && !json_equal(value, json_object_get(theirs, key)))
            fail_msg("'%s' differs", key);
    }
}

TEST(the_file_is_what_tokenizers_writes_for_brute_force_merges)
{
    json_t *cases = read_json(CASES), *theirs = read_json(FIXTURE);
    json_t *ours = read_json(learn_fixture(cases));
    assert_int_equal(json_object_size(ours), 6);
    assert_within(ours, theirs);
    assert_int_equal(json_object_size(json_object_get(ours, "model")), 4);
    assert_within(json_object_get(ours, "model"), json_object_get(theirs, "model"));
    json_decref(cases);
    json_decref(theirs);
    json_decref(ours);
}

TEST(ids_and_text_match_tokenizers)
{
    json_t *root = read_json(CASES);
    const json_t *cases = json_object_get(root, "cases");
    assert_true(json_array_size(cases) > 50);
    const char *paths[] = {learn_fixture(root), FIXTURE};
    for (size_t p = 0; p < COUNT_OF(paths); p++) {
        Tokenizer *tokenizer = load(paths[p]);
        for (size_t i = 0; i < json_array_size(cases); i++) {
            const json_t *entry = json_array_get(cases, i);
            const char *text = json_string_value(json_array_get(entry, 0));
            Buffer decoded = {0};
            json_t *ids = encode(tokenizer, text, "", &decoded);
            if (!json_equal(ids, json_array_get(entry, 1))) fail_msg("other ids for '%s'", text);
            assert_string_equal(buffer_text(&decoded) + (decoded.size > 0),
                                json_string_value(json_array_get(entry, 2)));
            json_decref(ids);
            buffer_free(&decoded);
        }
        tokenizer_free(tokenizer);
    }
    json_decref(root);
}

TEST(characters_follow_the_special_tokens_and_unseen_ones_are_unknown)
{
    Tokenizer *tokenizer = load(learn((const char *[]){"ba ba", "e\u0301"}, 2, 0));
    assert_int_equal(tokenizer_size(tokenizer), FIRST_TEXT_TOKEN + 4);
    assert_int_equal(tokenizer_find_added(tokenizer, "<|pad|>"), TOKEN_PAD);
    assert_int_equal(tokenizer_find_added(tokenizer, "<|bos|>"), TOKEN_BOS);
    assert_int_equal(tokenizer_find_added(tokenizer, "<|eos|>"), TOKEN_EOS);
    Buffer text = {0};
    json_t *ids = encode(tokenizer, "\tab \u00a0\u00e9?! ", "", &text);
    json_t *expected = json_pack("[iiiiiii]", 4, 5, 6, 4, 7, TOKEN_UNK, TOKEN_UNK);
    assert_true(json_equal(ids, expected));
    assert_string_equal(text.data, " ab \u00e9");
    json_decref(ids);
    json_decref(expected);
    buffer_free(&text);
    tokenizer_free(tokenizer);
}

TEST(merging_stops_at_the_size_or_when_nothing_repeats)
{
    const char *texts[] = {"ab ab ab cd"};
    assert_tokens(learn(texts, 1, 9), "ab cd", " /a/b/ /c/d/");
    assert_tokens(learn(texts, 1, 10), "ab cd", " a/b/ /c/d/");
    assert_tokens(learn(texts, 1, 1000), "ab cd", " ab/ /c/d/");
}

TEST(the_name_of_a_special_token_stays_text)
{
    const char *texts[] = {"a<|eos|> b<|eos|> c<|eos|>"};
    Tokenizer *tokenizer = load(learn(texts, 1, 100));
    Buffer text = {0};
    json_decref(encode(tokenizer, "a<|eos|>", "", &text));
    assert_string_equal(text.data, " a<|eos|>");
    buffer_free(&text);
    tokenizer_free(tokenizer);
}

/* Two letters make many ties and overlapping pairs. */
TEST(random_texts_come_back_whole_and_their_order_does_not_matter)
{
    enum { TEXTS = 30, LENGTH = 40 };
    for (uint64_t seed = 0; seed < 30; seed++) {
        char storage[TEXTS][LENGTH + 1] = {0};
        const char *texts[TEXTS], *reversed[TEXTS];
        for (size_t i = 0; i < TEXTS; i++) {
            for (size_t at = 0; at < LENGTH; at++) {
                bool inside = at && at < LENGTH - 1 && storage[i][at - 1] != ' ';
                storage[i][at] = "aaab "[random_mix(seed, i * LENGTH + at) % (inside ? 5 : 4)];
            }
            texts[i] = reversed[TEXTS - 1 - i] = storage[i];
        }
        int size = 7 + 5 * (int)seed;
        const char *other = read_text(learn(reversed, TEXTS, size)),
                   *path = learn(texts, TEXTS, size);
        assert_string_equal(read_text(path), other);
        Tokenizer *tokenizer = load(path);
        for (size_t i = 0; i < TEXTS; i++) {
            Buffer text = {0};
            json_decref(encode(tokenizer, texts[i], "", &text));
            assert_string_equal(text.data + 1, texts[i]);
            buffer_free(&text);
        }
        tokenizer_free(tokenizer);
    }
}

TEST(impossible_vocabularies_are_refused)
{
    Error error;
    Buffer json = {0};
    assert_false(vocabulary_learn((const char *[]){"abc"}, 1, 7, &json, &error));
    assert_contains(error.message, "4 different characters; choose from 8 to");
    assert_false(vocabulary_learn((const char *[]){" \u3000"}, 1, 0, &json, &error));
    assert_contains(error.message, "no text");
    assert_false(vocabulary_learn((const char *[]){"a\xff"}, 1, 0, &json, &error));
    assert_contains(error.message, "not UTF-8");
    assert_null(json.data);
}

#define SPACED_FILE(normalizer, model)                                                             \
    "{\"normalizer\":" normalizer ",\"pre_tokenizer\":" SPACED_WORDS_METASPACE                     \
    ",\"model\":{\"vocab\":{\"?\":0},\"merges\":[]" model "}}"

TEST(settings_that_would_change_the_ids_are_refused)
{
    const char *const cases[][2] = {
        {SPACED_FILE("{\"type\":\"NFKC\"}", ",\"unk_token\":\"?\""), "the only normalizer"},
        {SPACED_FILE(SPACED_WORDS_NORMALIZER, ""), "'unk_token'"},
        {SPACED_FILE(SPACED_WORDS_NORMALIZER, ",\"unk_token\":\"!\""), "'unk_token'"},
        {SPACED_FILE(SPACED_WORDS_NORMALIZER, ",\"fuse_unk\":true"), "'fuse_unk'"},
        {SPACED_FILE(SPACED_WORDS_NORMALIZER, ",\"byte_fallback\":true"), "'byte_fallback'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_null(tokenizer_load(scratch_text("other.json", cases[i][0]), &error));
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_is_what_tokenizers_writes_for_brute_force_merges),
        cmocka_unit_test(ids_and_text_match_tokenizers),
        cmocka_unit_test(characters_follow_the_special_tokens_and_unseen_ones_are_unknown),
        cmocka_unit_test(merging_stops_at_the_size_or_when_nothing_repeats),
        cmocka_unit_test(the_name_of_a_special_token_stays_text),
        cmocka_unit_test(random_texts_come_back_whole_and_their_order_does_not_matter),
        cmocka_unit_test(impossible_vocabularies_are_refused),
        cmocka_unit_test(settings_that_would_change_the_ids_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
