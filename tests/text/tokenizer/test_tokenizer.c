#include <pthread.h>

#include "base/json.h"
#include "base/random.h"
#include "tests/support/testing.h"
#include "text/tokenizer/bpe_merges.h"
#include "text/tokenizer/tokenizer.h"

#define FIXTURE "tests/text/tokenizer/fixtures/tokenizer.json"
#define CASES "tests/text/tokenizer/fixtures/tokenizer_cases.json"
#define BYTE_LEVEL "\"pre_tokenizer\":{\"type\":\"ByteLevel\"}"
#define WITH_MODEL(members) "{" BYTE_LEVEL ",\"model\":{" members "}}"
#define TABLES "\"vocab\":{\"a\":0,\"b\":1,\"ab\":2,\"Ġ\":3},\"merges\":[\"a b\"]"

typedef struct {
    const Tokenizer *tokenizer;
    const json_t *cases;
    const char *wrong; /* a text that got other ids than expected, or did not decode to itself */
} Comparison;

static Tokenizer *load(const char *path)
{
    Error error;
    Tokenizer *tokenizer = tokenizer_load(path, &error);
    assert_ok(tokenizer, error);
    return tokenizer;
}

static bool gives(const Tokenizer *tokenizer, const char *text, const json_t *expected)
{
    Error error;
    Buffer ids = {0}, decoded = {0};
    bool same = tokenizer_encode(tokenizer, text, &ids, &error) &&
                ids.size == json_array_size(expected) * sizeof(int32_t);
    for (size_t i = 0; same && i < json_array_size(expected); i++) {
        int32_t id = ((int32_t *)ids.data)[i];
        size_t size = 0;
        const char *bytes = tokenizer_bytes(tokenizer, id, &size);
        buffer_append(&decoded, bytes, size);
        same = id == json_integer_value(json_array_get(expected, i));
    }
    same = same && strcmp(buffer_text(&decoded), text) == 0;
    buffer_free(&ids);
    buffer_free(&decoded);
    return same;
}

static void *compare(void *argument)
{
    Comparison *comparison = argument;
    for (size_t i = 0; i < json_array_size(comparison->cases); i++) {
        const json_t *pair = json_array_get(comparison->cases, i);
        const char *text = json_string_value(json_array_get(pair, 0));
        if (!gives(comparison->tokenizer, text, json_array_get(pair, 1))) comparison->wrong = text;
    }
    return NULL;
}

/* On two threads at once, since they may share a tokenizer. */
static void assert_cases(const char *tokenizer_path, const char *cases_path)
{
    Error error;
    json_t *root = json_read_object(cases_path, &error);
    assert_ok(root, error);
    Tokenizer *tokenizer = load(tokenizer_path);
    Comparison first = {tokenizer, json_object_get(root, "cases"), NULL}, second = first;
    assert_true(json_array_size(first.cases) > 100);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, compare, &second), 0);
    compare(&first);
    pthread_join(thread, NULL);
    if (first.wrong) fail_msg("wrong ids for '%s'", first.wrong);
    assert_null(second.wrong);
    tokenizer_free(tokenizer);
    json_decref(root);
}

TEST(ids_match_the_tokenizers_library)
{
    const char *other = getenv("ASR_TOKENIZER"), *cases = getenv("ASR_TOKENIZER_CASES");
    assert_cases(other ? other : FIXTURE, cases ? cases : CASES);
}

TEST(merges_as_strings_escapes_and_any_layout_read_the_same)
{
    Error error;
    json_t *root = json_read_object(FIXTURE, &error);
    assert_ok(root, error);
    json_t *merges = json_object_get(json_object_get(root, "model"), "merges");
    for (size_t i = 0; i < json_array_size(merges); i++) {
        const char *left = NULL, *right = NULL;
        assert_int_equal(json_unpack(json_array_get(merges, i), "[ss]", &left, &right), 0);
        json_array_set_new(merges, i, json_sprintf("%s %s", left, right));
    }
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_SORT_KEYS);
    Buffer saved = {0};
    buffer_append_text(&saved, "\xef\xbb\xbf");
    for (const char *c = text; *c; c++) buffer_printf(&saved, "%s%c", *c == '\n' ? "\r" : "", *c);
    assert_cases(scratch_text("resaved.json", saved.data), CASES);
    assert_int_equal(run_shell("tail -c +4 resaved.json | iconv -t UTF-16 >wide.json").status, 0);
    assert_cases(scratch_path("wide.json"), CASES);
    buffer_free(&saved);
    free(text);
    json_decref(root);
}

TEST(added_tokens_are_found_and_special_ones_have_no_bytes)
{
    Tokenizer *tokenizer = load(FIXTURE);
    assert_int_equal(tokenizer_size(tokenizer), 443);
    assert_int_equal(tokenizer_find_added(tokenizer, "<|en|>"), 441);
    assert_int_equal(tokenizer_find_added(tokenizer, "<|0.00|>"), 442);
    assert_int_equal(tokenizer_find_added(tokenizer, "<|en"), -1);
    assert_int_equal(tokenizer_find_added(tokenizer, "a"), -1);
    size_t size = 0;
    assert_memory_equal(tokenizer_bytes(tokenizer, 442, &size), "<|0.00|>", 8);
    assert_int_equal(size, 8);
    const int32_t silent[] = {440, 441, 443, -1, INT32_MAX};
    for (size_t i = 0; i < COUNT_OF(silent); i++) {
        size = 1;
        assert_non_null(tokenizer_bytes(tokenizer, silent[i], &size));
        assert_int_equal(size, 0);
    }
    tokenizer_free(tokenizer);
}

/* Quadratic time would need some 10^11 steps for each of these. */
TEST(very_long_words_and_texts_finish)
{
    Tokenizer *tokenizer = load(FIXTURE);
    const char *const units[] = {"aa", "  ", "a "};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        Error error;
        Buffer text = {0}, ids = {0};
        while (text.size < 400000) buffer_append_text(&text, units[i]);
        buffer_append_text(&text, "x");
        assert_ok(tokenizer_encode(tokenizer, text.data, &ids, &error), error);
        size_t count = ids.size / sizeof(int32_t), total = 0, size = 0;
        for (size_t at = 0; at < count; at++, total += size) {
            tokenizer_bytes(tokenizer, ((int32_t *)ids.data)[at], &size);
        }
        assert_int_equal(total, text.size);
        assert_true(count <= text.size / 2 + 2);
        buffer_free(&text);
        buffer_free(&ids);
    }
    tokenizer_free(tokenizer);
}

enum { LETTERS = 3, RULES = 12, LONGEST = 40 };

/* Rule r joins `pairs[r]` into the id LETTERS + r. The last rule for a pair is the one in force. */
static size_t merge_by_brute_force(int32_t pairs[RULES][2], int32_t *ids, size_t count)
{
    for (;; count--) {
        int best = RULES;
        size_t where = 0;
        for (size_t at = 0; at + 1 < count; at++) {
            int rule = RULES - 1;
            while (rule >= 0 && (pairs[rule][0] != ids[at] || pairs[rule][1] != ids[at + 1]))
                rule--;
            if (rule >= 0 && rule < best) best = rule, where = at;
        }
        if (best == RULES) return count;
        memmove(ids + where, ids + where + 1, (count - where - 1) * sizeof *ids);
        ids[where] = LETTERS + best;
    }
}

TEST(random_merges_match_brute_force)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        Error error;
        BpeMerges merges;
        assert_ok(bpe_merges_init(&merges, RULES, &error), error);
        int32_t pairs[RULES][2], ids[LONGEST], expected[LONGEST];
        uint64_t draws = 0;
        for (int rule = 0; rule < RULES; rule++) {
            for (int side = 0; side < 2; side++) {
                pairs[rule][side] = (int32_t)(random_mix(seed, draws++) % (LETTERS + rule + 2));
            }
            bpe_merges_add(&merges, pairs[rule][0], pairs[rule][1], LETTERS + rule);
        }
        size_t count = seed % LONGEST;
        for (size_t i = 0; i < count; i++) {
            ids[i] = expected[i] = (int32_t)(random_mix(seed, draws++) % LETTERS);
        }
        size_t expected_count = merge_by_brute_force(pairs, expected, count);
        assert_ok(bpe_merges_apply(&merges, ids, &count, &error), error);
        assert_int_equal(count, expected_count);
        assert_memory_equal(ids, expected, count * sizeof *ids);
        bpe_merges_free(&merges);
    }
}

TEST(a_prefix_space_is_added_once_and_bad_text_appends_nothing)
{
    Tokenizer *tokenizer = load(scratch_text(
        "spaced.json", "{\"pre_tokenizer\":{\"type\":\"ByteLevel\",\"add_prefix_space\":true},"
                       "\"model\":{" TABLES "}}"));
    Error error;
    Buffer ids = {0};
    assert_ok(tokenizer_encode(tokenizer, "ab", &ids, &error), error);
    assert_ok(tokenizer_encode(tokenizer, "", &ids, &error), error);
    assert_ok(tokenizer_encode(tokenizer, " b", &ids, &error), error);
    assert_false(tokenizer_encode(tokenizer, "ab abc", &ids, &error));
    assert_contains(error.message, "cannot spell ' abc'");
    assert_false(tokenizer_encode(tokenizer, "a\xff", &ids, &error));
    assert_contains(error.message, "not UTF-8");
    const int32_t expected[] = {3, 2, 3, 1};
    assert_int_equal(ids.size, sizeof expected);
    assert_memory_equal(ids.data, expected, sizeof expected);
    buffer_free(&ids);
    tokenizer_free(tokenizer);
}

TEST(other_kinds_and_damage_are_refused_by_name)
{
    static const char *const cases[][2] = {
        {WITH_MODEL("\"type\":\"Unigram\",\"vocab\":[[\"a\",0.5]]"), "model is 'Unigram'"},
        {"{\"normalizer\":{\"type\":\"NFC\"},\"model\":{" TABLES "}}", "normalizer is 'NFC'"},
        {"{\"pre_tokenizer\":{\"type\":\"Metaspace\"},\"model\":{" TABLES "}}", "'Metaspace'"},
        {"{\"pre_tokenizer\":{\"type\":\"ByteLevel\",\"use_regex\":false},\"model\":{" TABLES "}}",
         "use_regex"},
        {WITH_MODEL(TABLES ",\"dropout\":0.1"), "dropout"},
        {WITH_MODEL(TABLES ",\"ignore_merges\":true"), "ignore_merges"},
        {WITH_MODEL(TABLES ",\"end_of_word_suffix\":\"</w>\""), "end_of_word_suffix"},
        {WITH_MODEL(TABLES ",\"merges\":[]"), "duplicate"},
        {WITH_MODEL("\"type\":\"BPE\",\"vocab\":{\"a\":0}"), "no 'merges'"},
        {WITH_MODEL("\"merges\":[]"), "no 'vocab'"},
        {WITH_MODEL("\"vocab\":{\"a\":0},\"merges\":[\"a a\"]"), "merge 1 ('a a')"},
        {WITH_MODEL("\"vocab\":{\"a\":0},\"merges\":[[\"a\"]]"), "pairs of tokens"},
        {WITH_MODEL("\"vocab\":{\"a\":-1},\"merges\":[]"), "map tokens to ids"},
        {WITH_MODEL("\"vocab\":{\"a\":1.5},\"merges\":[]"), "map tokens to ids"},
        {WITH_MODEL("\"vocab\":{\"a\":4000000000},\"merges\":[]"), "from 0 to 1048575"},
        {WITH_MODEL("\"vocab\":{\"a\":0,\"b\":0},\"merges\":[]"), "id of another"},
        {WITH_MODEL("\"vocab\":{\"a\":0,\"\\u0061\":1},\"merges\":[]"), "twice"},
        {WITH_MODEL("\"vocab\":{\"\xff\":0},\"merges\":[]"), "not UTF-8"},
        {WITH_MODEL("\"vocab\":{\n\"a\":0,\n},\"merges\":[]"), "line 3"},
        {WITH_MODEL("\"vocab\":{\n\"a\":0\n},\n\"merges\" []"), "line 4"},
        {"{\"added_tokens\":[{\"id\":9}]," BYTE_LEVEL ",\"model\":{" TABLES "}}", "no content"},
        {"{\"model\":{\"vocab\":{\"a\\", "invalid JSON"},
        {"", "invalid JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_null(tokenizer_load(scratch_text("bad.json", cases[i][0]), &error));
        assert_int_equal(error.status, ASR_ERROR_FORMAT);
        assert_contains(error.message, "bad.json");
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_match_the_tokenizers_library),
        cmocka_unit_test(merges_as_strings_escapes_and_any_layout_read_the_same),
        cmocka_unit_test(added_tokens_are_found_and_special_ones_have_no_bytes),
        cmocka_unit_test(very_long_words_and_texts_finish),
        cmocka_unit_test(random_merges_match_brute_force),
        cmocka_unit_test(a_prefix_space_is_added_once_and_bad_text_appends_nothing),
        cmocka_unit_test(other_kinds_and_damage_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
