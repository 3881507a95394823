#include "tests/transcribe/results.h"
#include "transcribe/segments/segments.h"

/* Lists "[start end]text" for each segment, then the seconds covered. */
static const char *cut(const char *options, int frames, DecodeResult result)
{
    static Buffer listing;
    const Model *model = random_whisper(false);
    Window window = {.settings = options_of("%s", options), .mel.count = frames};
    Coverage coverage = result_coverage(model, &window, &result);
    Error error;
    SegmentQueue queue = {0};
    assert_ok(segments_from_result(model, &window, &result, coverage, &queue, &error), error);
    buffer_truncate(&listing, 0);
    for (const Segment *segment = queue.first; segment; segment = segment->next) {
        const asr_segment *made = &segment->public;
        buffer_printf(&listing, "[%g %g]%s", made->start, made->end, made->text);
        for (const asr_alternative *other = made->alternatives; other; other = other->next)
            buffer_printf(&listing, "{%g%s}", other->score, other->text);
    }
    buffer_printf(&listing, " /%g", coverage.frames / 100.0);
    segments_free(&queue);
    return buffer_text(&listing);
}

static DecodeResult result_of(const char *script)
{
    return (DecodeResult){{hypothesis_of(script)}, .count = 1};
}

static void assert_cut(const char *options, int frames, const char *script, const char *expected)
{
    assert_string_equal(cut(options, frames, result_of(script)), expected);
}

TEST(a_single_closing_time_or_no_pair_covers_the_window)
{
    assert_cut("", 3000, "<0.5> a<2><2.5> b<4>", "[0.5 2] a[2.5 4] b /30");
    assert_cut("", 3000, "<0> a<2>", "[0 2] a /30");
    assert_cut("", 1200, "<0> a", "[0 12] a /12");
    assert_cut("", 3000, "<0>", " /30");
}

TEST(an_unfinished_segment_is_left_for_the_next_window)
{
    assert_cut("", 3000, "<0> a<2><2> b<9><10> c", "[0 2] a[2 9] b /9");
    assert_cut("", 3000, "<0> a<2><2>", "[0 2] a /2");
    assert_cut("reference", 3000, "<0> a<0.02><0.02> b", "[0 0.02] a /0.02");
}

TEST(a_result_that_ran_out_of_tokens_leaves_the_rest_of_its_window)
{
    DecodeResult result = result_of("<0> a<2><2> b<9>");
    result.unfinished = true;
    assert_string_equal(cut("", 3000, result), "[0 2] a[2 9] b /9");
    assert_string_equal(cut("reference", 3000, result), "[0 2] a[2 9] b /30");
}

TEST(only_the_reference_decodes_a_scrap_again)
{
    assert_cut("", 1000, "<0> a<9.5><9.5> b", "[0 9.5] a[9.5 10] b /10");
    assert_cut("reference", 1000, "<0> a<9.5><9.5> b", "[0 9.5] a /9.5");
}

TEST(times_stay_inside_the_audio_and_count_from_the_recordings_start)
{
    assert_cut("", 300, "<0> a<5><6> b<7>", "[0 3] a[3 3] b /3");
    assert_cut("reference", 300, "<0> a<5><5>", "[0 3] a /3");
    assert_cut("start=100", 3000, "<1> a<2>", "[101 102] a /30");
}

TEST(blank_segments_are_dropped_and_text_is_valid_utf8)
{
    assert_cut("", 3000, "<0> \n<1><1> é<2>", "[1 2] é /30");
    assert_cut("", 3000, "<0>a\xe4\xb8<1><1>\x96z<2>", "[0 1]a\uFFFD[1 2]\uFFFDz /30");
}

TEST(a_window_is_skipped_only_if_both_silent_and_doubtful)
{
    DecodeResult result = result_of("<0> a<2><2>");
    result.no_speech_prob = 0.61;
    result.avg_logprob = -0.99;
    assert_string_equal(cut("", 3000, result), "[0 2] a /2");
    result.avg_logprob = -1.01;
    assert_string_equal(cut("", 3000, result), " /30");
    result.no_speech_prob = 0.59;
    assert_string_equal(cut("", 3000, result), "[0 2] a /2");
}

TEST(alternatives_are_distinct_texts_in_order)
{
    const char *scripts[] = {"<0> a<1><1> b<2>", "<0> a b<3>", "<0> c<2>", "<0> d<2>"};
    DecodeResult result = {.count = COUNT_OF(scripts)};
    for (int i = 0; i < result.count; i++) {
        result.hypotheses[i] = hypothesis_of(scripts[i]);
        result.hypotheses[i].score = -1 - i;
    }
    assert_string_equal(cut("nbest=2", 3000, result), "[0 1] a{-1 a b}{-3 c}[1 2] b /30");
    assert_string_equal(cut("nbest=5", 3000, result), "[0 1] a{-1 a b}{-3 c}{-4 d}[1 2] b /30");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_single_closing_time_or_no_pair_covers_the_window),
        cmocka_unit_test(an_unfinished_segment_is_left_for_the_next_window),
        cmocka_unit_test(a_result_that_ran_out_of_tokens_leaves_the_rest_of_its_window),
        cmocka_unit_test(only_the_reference_decodes_a_scrap_again),
        cmocka_unit_test(times_stay_inside_the_audio_and_count_from_the_recordings_start),
        cmocka_unit_test(blank_segments_are_dropped_and_text_is_valid_utf8),
        cmocka_unit_test(a_window_is_skipped_only_if_both_silent_and_doubtful),
        cmocka_unit_test(alternatives_are_distinct_texts_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
