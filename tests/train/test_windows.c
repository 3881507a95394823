/* Packing, and the tokens of its windows, on lengths and texts alone. */
#include "tests/support/models.h"
#include "train/tasks/finetune/example.h"

enum { ROWS = 300, WHOLE = 30 * ASR_SAMPLE_RATE, BUDGET = 223, LONGEST = 442 };

static Utterance rows[ROWS];
static double seconds[ROWS];
static const Corpus corpus = {{rows, .count = ROWS}, .seconds = seconds};
static PackingSource source, replay;
static Packing packing;
static WindowExample example;
static Error error;

static const PackingSettings settings = {WHOLE, BUDGET, 40, 0.4, 0.1, 0.3, 0.5, 0.5, 0.1, 0.25, 1};

/* Each byte is a token, and so is the space before a text. */
static int set_up(void **state)
{
    (void)state;
    use_scratch_cache();
    static char letters[LONGEST];
    memset(letters, 'x', LONGEST - 1);
    for (int i = 0; i < ROWS; i++) {
        seconds[i] = i ? 0.1 + 8 * random_uniform(1, i) : 30;
        int length = i < 2 ? LONGEST - 1 : 1 + random_below(2, i, i % 10 ? 25 : 200);
        rows[i] =
            (Utterance){.text = letters + LONGEST - 1 - length, .language = i % 3 ? "de" : "cs"};
    }
    const Model *model = random_whisper(false);
    assert_ok(packing_source_init(&source, &corpus, model->tokenizer, &error) &&
                  packing_source_init(&replay, &corpus, model->tokenizer, &error) &&
                  example_init(&example, model, &error),
              error);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    packing_source_free(&source);
    packing_source_free(&replay);
    packing_free(&packing);
    example_free(&example);
    return 0;
}

static size_t plan(int epoch, const PackedWindow **windows)
{
    assert_ok(packing_plan(&packing, &source, &replay, &settings, epoch, &error), error);
    size_t count = 0, total = 0;
    *windows = packing_batch(&packing, 0, &count);
    for (int batch = 0; batch < packing.batch_count; batch++, total += count)
        assert_ptr_equal(packing_batch(&packing, batch, &count), *windows + total);
    return total;
}

TEST(every_row_is_in_one_window_within_the_limits_of_time_tokens_and_language)
{
    for (int epoch = 0; epoch < 20; epoch++) {
        const PackedWindow *windows = NULL;
        size_t count = plan(epoch, &windows);
        int seen[ROWS] = {0};
        double heard[2] = {0};
        for (const PackedWindow *window = windows; window < windows + count; window++) {
            size_t end = 0;
            int tokens = 0, more = 0;
            for (const Clip *clip = window->clips; clip < window->clips + window->count; clip++) {
                assert_in_range(clip->start, end, end + ASR_SAMPLE_RATE * 2 / 5);
                assert_ptr_equal(clip->source, window->clips->source);
                assert_string_equal(rows[clip->row].language, rows[window->clips->row].language);
                end = clip->start + clip->length;
                clip_tokens(clip, &more);
                tokens += more + 2 * window->timed;
                seen[clip->row] += clip->source == &source;
                heard[clip->source == &replay] += seconds[clip->row];
            }
            assert_in_range(window->samples, end, WHOLE);
            assert_true(tokens < BUDGET || window->count == 1);
            assert_true(!window->cut_start ||
                        (window->timed && window->cut_start >= end &&
                         window->cut_start + window->clips[window->count].length > WHOLE));
        }
        for (int i = 0; i < ROWS; i++) assert_int_equal(seen[i], 1);
        assert_near(heard[1] / heard[0], settings.replay, 0.03);
    }
}

static bool is_banned(const Bans *bans, int32_t token)
{
    for (int i = 0; i < bans->range_count; i++) {
        if (token >= bans->ranges[i].begin && token < bans->ranges[i].end) return true;
    }
    return false;
}

TEST(targets_obey_the_rules_of_decoding_and_no_prompt_is_scored)
{
    const Model *model = example.model;
    const SpecialTokens *special = &model->tokens;
    int prompted = 0, cut = 0, quiet = 0;
    for (int epoch = 0; epoch < 10; epoch++) {
        const PackedWindow *windows = NULL;
        size_t count = plan(epoch, &windows);
        for (const PackedWindow *window = windows; window < windows + count; window++) {
            assert_ok(example_set_text(&example, window, &error), error);
            assert_in_range(example.rows.count, 4, model->network->config.decoder.positions);
            int start = 0;
            while (example.rows.inputs[start] != special->start)
                assert_int_equal(example.rows.targets[start++], UNSCORED);
            assert_true(!start || example.rows.inputs[0] == special->previous);
            assert_int_equal(example.rows.targets[start],
                             window->count ? example.rows.inputs[start + 1] : special->no_speech);
            assert_int_equal(example.rows.targets[example.rows.count - 1], special->end);
            prompted += start > 0;
            cut += window->cut_start > 0;
            quiet += !window->count;
            int first = start + 3 + !window->timed;
            for (int row = first - 1; window->count && row < example.rows.count; row++) {
                Bans bans = {0};
                (window->timed ? model->family->filter : model->family->untimed_filter)(
                    model, example.rows.inputs + first, row + 1 - first, &bans);
                assert_false(is_banned(&bans, example.rows.targets[row]));
                assert_true(row + 1 == example.rows.count ||
                            example.rows.targets[row] == example.rows.inputs[row + 1]);
            }
        }
    }
    assert_true(prompted && cut && quiet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_in_one_window_within_the_limits_of_time_tokens_and_language),
        cmocka_unit_test(targets_obey_the_rules_of_decoding_and_no_prompt_is_scored),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
