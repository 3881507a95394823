/* A slot whose queries are answered from a script instead of by the network. */
#include "tests/transcribe/results.h"
#include "transcribe/review/fallback.h"

#define PLAIN "<0> plain<1>"
#define LOOPING "<0> again again again again again again again again again again<1>"

typedef struct {
    const char *text;
    float logprob; /* of each token, and of the end */
    float no_speech;
} Scripted;

static Slot slot;

static void answer(Batch *batch, const Scripted *attempt)
{
    Hypothesis text = hypothesis_of(attempt->text);
    int at = slot.tokens.search.live[0].length;
    for (Query *query = batch->queries; query < batch->queries + batch->query_count; query++) {
        query->watched_logprob = logf(attempt->no_speech);
        query->count = MIN(query->wanted, 1);
        query->candidates[0] = (Candidate){
            at < text.length ? text.tokens[at] : slot.model->tokens.end, attempt->logprob};
        if (query->wanted)
            assert_near(query->temperature,
                        slot.window.settings->temperature + 0.2 * slot.attempt.warmings, 1e-6);
        if (!query->watching) continue;
        assert_int_equal(batch->tokens[batch->query_rows[0]], slot.model->tokens.start);
        assert_int_equal(query->bans.range_count + query->bans.token_count, 0);
    }
}

/* The slot must make exactly these attempts, which end at one with no text. */
static const DecodeResult *play(const char *options, const Scripted *attempts)
{
    Error error;
    Batch batch;
    Context context = context_open(1, true);
    assert_ok(slot_init(&slot, random_whisper(true), context.device, &error), error);
    assert_ok(batch_init(&batch, 1, SLOT_MAX_ROWS, SLOT_MAX_QUERIES, &error), error);
    Window window = {options_of("beam=1 %s", options), signal_frames(80),
                     .language = random_language("en"), .earlier = (int32_t[]){40, 41},
                     .earlier_count = 2};
    static DecodeResult kept;
    Attempt next = fallback_first_attempt(slot.model, &window);
    assert_ok(slot_start(&slot, &context, &window, next, &error), error);
    for (; slot.searching || fallback_retries(&slot, &kept, &next); batch_clear(&batch)) {
        if (!slot.searching) assert_ok(slot_retry(&slot, &context, next, &error), error);
        assert_non_null(attempts[slot.attempt.warmings].text);
        slot_ask(&slot, &batch);
        answer(&batch, &attempts[slot.attempt.warmings]);
        assert_ok(slot_step(&slot, &context, &error), error);
    }
    assert_null(attempts[slot.attempt.warmings + 1].text);
    batch_free(&batch);
    slot_free(&slot);
    context_close(&context);
    return &slot.result;
}

TEST(only_a_doubtful_result_gets_the_whole_padding)
{
    play("", (Scripted[]){{PLAIN, -0.5f, 0.1f}, {0}});
    assert_int_equal(slot.padding.sampled.stride, 8);
    play("no-fallback=true", (Scripted[]){{LOOPING, -0.5f, 0.1f}, {0}});
    assert_int_equal(slot.padding.frames, 3000);
    play("no-fallback=true", (Scripted[]){{PLAIN, -1.5f, 0.1f}, {0}});
    assert_int_equal(slot.padding.frames, 3000);
}

TEST(a_good_result_is_kept_with_its_figures)
{
    const DecodeResult *result = play("", (Scripted[]){{PLAIN, -0.99f, 0.9f}, {0}});
    assert_near(result->temperature, 0, 0);
    assert_near(result->avg_logprob, -0.99, 1e-6);
    assert_near(result->no_speech_prob, 0.9, 1e-6);
    assert_near(result->compression_ratio, 5 / 13.0, 1e-9); /* by Python's zlib */
}

TEST(doubt_and_repetition_raise_the_temperature)
{
    const Scripted attempts[] = {{PLAIN, -1.01f, 0}, {LOOPING, -0.1f, 0}, {PLAIN, -0.5f, 0}, {0}};
    assert_near(play("", attempts)->temperature, 0.4, 1e-9);
    assert_near(play("temperature=0.6", attempts)->temperature, 1, 1e-9);
}

TEST(silence_and_no_fallback_and_a_high_temperature_get_one_attempt)
{
    assert_true(result_is_silence(play("", (Scripted[]){{LOOPING, -2, 0.7f}, {0}})));
    const Scripted doubtful[] = {{PLAIN, -2, 0.5f}, {0}};
    assert_false(result_is_silence(play("no-fallback", doubtful)));
    assert_near(play("temperature=0.9", doubtful)->temperature, 0.9, 1e-9);
}

TEST(when_all_fail_the_best_is_kept_and_the_reference_keeps_the_last)
{
    const Scripted attempts[] = {{LOOPING, -0.1f, 0},
                                 {PLAIN, -3, 0},
                                 {PLAIN, -1.5f, 0},
                                 {LOOPING, -0.2f, 0},
                                 {PLAIN, -2, 0},
                                 {PLAIN, -4, 0},
                                 {0}};
    assert_near(play("", attempts)->temperature, 0.4, 1e-9);
    assert_near(play("reference", attempts)->temperature, 1, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_doubtful_result_gets_the_whole_padding),
        cmocka_unit_test(a_good_result_is_kept_with_its_figures),
        cmocka_unit_test(doubt_and_repetition_raise_the_temperature),
        cmocka_unit_test(silence_and_no_fallback_and_a_high_temperature_get_one_attempt),
        cmocka_unit_test(when_all_fail_the_best_is_kept_and_the_reference_keeps_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
