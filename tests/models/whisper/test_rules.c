#include "models/whisper/languages.h"
#include "models/whisper/rules.h"
#include "tests/support/models.h"

enum { END = 260, START = 261, TRANSLATE = 361, PREVIOUS = 364, TIME = 367, VOCABULARY = 1868 };

/* The rules as OpenAI states them, for one token at a time, but for the one on probabilities. */
static bool is_allowed(const int32_t *tokens, int length, int32_t token)
{
    if (token == 1 || token == 2 || token == 7 || (token > END && token < TIME)) return false;
    if (!length) return token >= TIME && token <= TIME + 50;
    bool last_is_time = tokens[length - 1] >= TIME;
    bool closing = last_is_time && length > 1 && tokens[length - 2] < TIME;
    if (last_is_time && !closing && token >= TIME) return false;
    if (closing && token < END) return false;
    for (int i = 0; token >= TIME && i < length; i++) {
        if (tokens[i] > token || (tokens[i] == token && !closing)) return false;
    }
    return true;
}

static bool is_banned(const Bans *bans, int32_t token)
{
    for (int i = 0; i < bans->range_count; i++) {
        if (token >= bans->ranges[i].begin && token < bans->ranges[i].end) return true;
    }
    for (int i = 0; i < bans->token_count; i++) {
        if (token == bans->tokens[i]) return true;
    }
    return false;
}

/* Text or a time, half and half. Times often repeat, and sometimes jump to the last. */
static int32_t draw_allowed(const int32_t *tokens, int length, uint64_t key)
{
    for (int attempt = 0;; attempt++) {
        int32_t token = random_below(key, attempt, END);
        if (token % 2) token = token % 50 == 1 ? VOCABULARY - 1 : TIME;
        while (token >= TIME && token < VOCABULARY - 1 && !is_allowed(tokens, length, token))
            token++;
        if (token >= TIME) token = MIN(token + random_below(~key, attempt, 3), VOCABULARY - 1);
        if (is_allowed(tokens, length, token)) return token;
    }
}

TEST(bans_follow_the_timestamp_rules)
{
    for (int walk = 0; walk < 40; walk++) {
        int32_t tokens[16];
        for (int length = 0; length < 16; length++) {
            Bans bans = {0};
            whisper_filter(random_whisper(false), tokens, length, &bans);
            assert_int_equal(bans.group, TIME);
            for (int32_t token = 0; token < VOCABULARY; token++) {
                if (is_banned(&bans, token) == is_allowed(tokens, length, token))
                    fail_msg("walk %d, step %d: wrong about token %d", walk, length, token);
            }
            tokens[length] = draw_allowed(tokens, length, random_mix(walk, length));
        }
    }
}

TEST(a_prompt_keeps_the_last_223_tokens)
{
    int32_t earlier[250];
    for (int i = 0; i < 250; i++) earlier[i] = i;
    Prompt prompt;
    whisper_prompt(random_whisper(false), earlier, COUNT_OF(earlier), random_language("de"), true,
                   &prompt);
    assert_int_equal(prompt.length, 227);
    assert_int_equal(prompt.start_at, 224);
    assert_int_equal(prompt.tokens[0], PREVIOUS);
    assert_memory_equal(prompt.tokens + 1, earlier + 27, 223 * sizeof *earlier);
    assert_memory_equal(prompt.tokens + 224, ((int32_t[]){START, START + 3, TRANSLATE}),
                        3 * sizeof *earlier);
}

TEST(languages_are_in_the_order_of_their_tokens)
{
    Error error;
    for (int i = 0; i < WHISPER_LANGUAGE_COUNT - 1; i++) {
        char token[16];
        snprintf(token, sizeof token, "<|%.3s|>", whisper_language_codes[i]);
        assert_int_equal(tokenizer_find_added(random_whisper(false)->tokenizer, token),
                         START + 1 + i);
        const ModelLanguage *language = random_language(whisper_language_codes[i]);
        assert_int_equal(language->token, START + 1 + i);
        assert_ptr_equal(random_language(language->name), language);
    }
    assert_string_equal(language_find("Mandarin", &error)->code, "zh");
    assert_null(language_find("germna", &error));
    assert_contains(error.message, "did you mean german?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bans_follow_the_timestamp_rules),
        cmocka_unit_test(a_prompt_keeps_the_last_223_tokens),
        cmocka_unit_test(languages_are_in_the_order_of_their_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
