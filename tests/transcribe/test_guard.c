/* The guard, the VAD's decisions, levelling and word edges, on drawn speech and attention.
 */
#include "tests/transcribe/drawn.h"
#include "transcribe/review/guard.h"
#include "transcribe/timing/word_edges.h"
#include "transcribe/windows/span.h"
#include "transcribe/windows/vad_filter.h"

/* Speech from 0.3 to 3.3 s, from 3.7 to 6.7 s and from 7.1 to 10.1 s. */
#define SENTENCE "############################## "
#define THREE_SENTENCES "   " SENTENCE "   " SENTENCE "   " SENTENCE "  "

static Coverage guard_check(const Alignment *alignment, MelFrames mel, double no_speech_prob,
                            int failures)
{
    int places[MAX_HYPOTHESIS_LENGTH] = {0}, count = guard_find_loop(alignment, 0, places);
    if (!count || guard_doubts(alignment, count, mel, no_speech_prob))
        return (Coverage){.frames = mel.count};
    return guard_cover(alignment, count, places, mel, 130, failures);
}

static Coverage check(const Alignment *alignment, double no_speech_prob, bool may_retry)
{
    return guard_check(alignment, draw(THREE_SENTENCES), no_speech_prob,
                       may_retry ? 0 : GUARD_MOST_FAILURES);
}

TEST(steady_attention_passes_whole_even_with_a_stray_peak)
{
    Alignment alignment = {0};
    for (int i = 0; i < 3; i++) attend(&alignment, 12, 40 + 340 * i, 320 + 340 * i, 0.6f);
    alignment.peaks[5] = 1000;
    alignment.peaks[20] = 0;
    Coverage coverage = check(&alignment, 0.01, true);
    assert_true(coverage.tokens == 36 && coverage.frames == 1040 && !coverage.skipped.end);
}

TEST(an_early_end_is_decoded_on_from_the_pause_before_the_rest)
{
    Alignment alignment = {0};
    attend(&alignment, 12, 40, 310, 0.6f);
    Coverage coverage = check(&alignment, 0.01, true);
    assert_int_equal(coverage.tokens, 12);
    assert_in_range(coverage.frames, 330, 370);
    assert_int_equal(check(&alignment, 0.01, false).frames, 1040);
}

TEST(a_text_that_ran_out_of_tokens_goes_on_from_a_pause_before_its_last_word)
{
    Alignment alignment = {.unfinished = true};
    attend(&alignment, 60, 40, 320, 0.6f);
    attend(&alignment, 100, 380, 660, 0.6f);
    attend(&alignment, 64, 720, 930, 0.6f);
    for (int i = 0; i < alignment.count; i++) alignment.continues_word[i] = i % 20;
    Coverage coverage = check(&alignment, 0.01, true);
    assert_int_equal(coverage.tokens, 160);
    assert_in_range(coverage.frames, 670, 710);
    alignment.unfinished = false;
    assert_int_equal(check(&alignment, 0.01, true).frames, 1040);
}

TEST(a_skipped_sentence_is_marked_from_pause_to_pause_and_the_text_around_it_is_kept)
{
    for (int before = 1; before <= 12; before += 11) {
        Alignment alignment = {0};
        attend(&alignment, before, 40, 310, 0.6f);
        attend(&alignment, 12, 740, 1000, 0.6f);
        Coverage coverage = check(&alignment, 0.01, true);
        assert_true(coverage.tokens == alignment.count && coverage.frames == 1040);
        assert_int_equal(coverage.tokens_before_skip, before == 1 ? 0 : 12);
        assert_near(coverage.skipped.begin, before == 1 ? 0 : 350, 20);
        assert_near(coverage.skipped.end, 690, 20);
    }
}

TEST(skipped_speech_becomes_a_span_between_the_segments_around_it)
{
    Error error;
    AudioSpan *span = span_create(draw(THREE_SENTENCES), 0, &error);
    span->done = 10;
    SegmentQueue segments = {0};
    Segment *made[3];
    for (int i = 0; i < 3; i++) {
        made[i] = allocate(1, sizeof(Segment), &error);
        made[i]->public.token_count = 4;
        segments_append(&segments, &(SegmentQueue){made[i], made[i]});
    }
    assert_ok(span_finish_window(span, (Coverage){12, 900, {340, 680}, 8}, true, &segments, &error),
              error);
    AudioSpan *skipped = span->next, *after = skipped->next;
    assert_true(span->done == span->frames && span->segments.first == made[0] &&
                span->segments.last == made[1]);
    assert_true(span_position(skipped) == 350 && skipped->frames == 340 &&
                !skipped->segments.first);
    assert_true(span_position(after) == 910 && after->segments.first == made[2] && !after->next);
    span_free(after);
    span_free(skipped);
    span_free(span);
}

TEST(a_span_without_marks_keeps_its_time_when_it_is_halved)
{
    Error error;
    AudioSpan *span = span_create((MelFrames){values, 1000, 1, NULL}, 7000, &error);
    span->done = 100;
    assert_ok(span_finish_window(span, (Coverage){.frames = 400, .skipped = {0, 400}}, true,
                                 &(SegmentQueue){0}, &error),
              error);
    assert_true(span_position(span->next) == 7100 && span_position(span->next->next) == 7500);
    span_free(span->next->next);
    span_free(span->next);
    span_free(span);
}

TEST(a_loop_is_cut_where_the_attention_stalls_or_retreats)
{
    for (int retreats = 0; retreats < 2; retreats++) {
        Alignment alignment = {0};
        attend(&alignment, 12, 40, 310, 0.6f);
        for (int i = 0; i < 5; i++) attend(&alignment, 12, retreats ? 40 : 310, 310, 0.6f);
        Coverage coverage = check(&alignment, 0.01, true);
        assert_in_range(coverage.tokens, 11, 13);
        assert_in_range(coverage.frames, 330, 370);
    }
}

TEST(diffuse_attention_or_an_expectation_of_no_speech_marks_invention)
{
    static const double cases[][3] = {{0.02, 0.01, 0}, {0.3, 0.95, 0}, {0.3, 0.3, 30}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Alignment alignment = {0};
        attend(&alignment, 30, 40, 1000, (float)cases[i][0]);
        Coverage coverage = check(&alignment, cases[i][1], true);
        assert_true(coverage.tokens == (int)cases[i][2] && coverage.frames == 1040);
    }
}

TEST(a_jump_that_the_path_does_not_make_is_no_skip_and_words_stay_whole)
{
    Alignment alignment = {0};
    attend(&alignment, 36, 40, 1000, 0.6f);
    for (int i = 12; i < 24; i++) alignment.peaks[i] += 340;
    assert_int_equal(check(&alignment, 0.01, true).skipped.end, 0);

    alignment = (Alignment){.continues_word = {[12] = true, true}};
    attend(&alignment, 12, 40, 310, 0.6f);
    attend(&alignment, 12, 740, 1000, 0.6f);
    assert_int_equal(check(&alignment, 0.01, true).tokens_before_skip, 14);
}

TEST(a_timestamp_before_a_pause_starts_its_segment_after_it)
{
    Error error;
    Window window = {options_of("beam=1"), .mel = draw("#####      #####   ")};
    DecodeResult result = {{hypothesis_of("<0.44>ab<1.8>")}, .count = 1};
    SegmentQueue queue = {0};
    assert_ok(segments_add(random_whisper(false), &window, &result, result.hypotheses[0].tokens, 4,
                           &queue, &error),
              error);
    assert_near(queue.first->public.start, 1.1, 1e-9);
    assert_near(queue.first->public.end, 1.6, 1e-9);
    segments_free(&queue);
}

TEST(a_doubtful_detector_asks_more_of_the_model)
{
    Alignment word = {0};
    attend(&word, 2, 40, 60, 0.2f);
    assert_int_equal(guard_check(&word, draw("   ####   "), 0.2, 0).tokens, 2);
    assert_int_equal(guard_check(&word, draw("   ????   "), 0.2, 0).tokens, 0);
}

/* Whatever the attention does, a window ends or gets shorter. */
TEST(every_verdict_makes_progress)
{
    for (int seed = 0; seed < 2000; seed++) {
        Alignment alignment = {0};
        for (int i = 0; i <= seed % 4; i++) {
            attend(&alignment, 1 + random_below(seed, i, 20), random_below(seed, 10 + i, 1040),
                   random_below(seed, 20 + i, 1040), 0.6f);
        }
        Coverage coverage = check(&alignment, 0, true);
        assert_in_range(coverage.tokens, 0, alignment.count);
        assert_in_range(coverage.frames, coverage.skipped.end + 1, 1040);
        assert_true(!coverage.skipped.end || coverage.skipped.begin < coverage.skipped.end);
        assert_in_range(coverage.tokens_before_skip, 0, coverage.tokens);
    }
}

TEST(speech_needs_some_sure_frames_and_then_takes_in_doubtful_ones_and_short_gaps)
{
    static const char levels[] = "..oooooo....oo##oo.oo....#....",
                      wanted[] = "............#########.........";
    enum { EACH = 6, COUNT = (sizeof levels - 1) * EACH };
    float probabilities[COUNT];
    bool spoken[COUNT];
    for (int t = 0; t < COUNT; t++)
        probabilities[t] =
            (float)(levels[t / EACH] == '#') + 0.6f * (float)(levels[t / EACH] == 'o');
    vad_decide(probabilities, COUNT, spoken);
    for (int t = 0; t < COUNT; t++) assert_int_equal(spoken[t], wanted[t / EACH] == '#');
}

TEST(a_quiet_sentence_is_raised_and_its_neighbours_are_not)
{
    MelFrames mel = draw("##########    ----------    ########## - #####");
    frames_level(mel, values);
    assert_near(values[50], 1, 0);
    assert_near(values[190], 0.25, 1e-6);
    assert_near(values[330], 1, 0);
    assert_near(values[395], -2, 0);
}

TEST(a_turn_ends_at_the_first_long_pause_after_some_speech)
{
    assert_int_equal(pause_after_turn(draw("###      ##################  ##      ####")), 340);
    assert_int_equal(pause_after_turn(draw("######################      ")), 280);
}

TEST(pauses_move_out_of_words_and_a_distant_breath_stays_out)
{
    Word words[] = {{.start_frame = 0, .end_frame = 90},
                    {.start_frame = 90, .end_frame = 124},
                    {.start_frame = 124, .end_frame = 240},
                    {.start_frame = 240, .end_frame = 400}};
    words_fit_to_speech(draw("     ########       ########        #   "), &(Alignment){0}, words,
                        COUNT_OF(words));
    static const int expected[][2] = {{50, 90}, {90, 130}, {200, 240}, {240, 280}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        assert_int_equal(words[i].start_frame, expected[i][0]);
        assert_int_equal(words[i].end_frame, expected[i][1]);
    }
}

/* Warping gave the second word a cough, and the first all that came before. */
TEST(a_word_goes_where_it_attends_and_a_first_word_goes_before_the_second)
{
    Alignment alignment = {.has_peaks = true, .count = 3, .peaks = {5, 165, 245}};
    Word words[] = {
        {.end = 1, .spoken_end = 1, .start_frame = 0, .end_frame = 70},
        {.first = 1, .end = 2, .spoken = 1, .spoken_end = 2, .start_frame = 70, .end_frame = 175},
        {.first = 2, .end = 3, .spoken = 2, .spoken_end = 3, .start_frame = 175, .end_frame = 260}};
    words_fit_to_speech(draw("####    ####  ###### ## ###  "), &alignment, words, 3);
    assert_int_equal(words[0].start_frame, 140);
    assert_in_range(words[0].end_frame, 150, 165);
    assert_int_equal(words[1].start_frame, words[0].end_frame);
    assert_int_equal(words[2].start_frame, 240);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_attention_passes_whole_even_with_a_stray_peak),
        cmocka_unit_test(an_early_end_is_decoded_on_from_the_pause_before_the_rest),
        cmocka_unit_test(a_text_that_ran_out_of_tokens_goes_on_from_a_pause_before_its_last_word),
        cmocka_unit_test(
            a_skipped_sentence_is_marked_from_pause_to_pause_and_the_text_around_it_is_kept),
        cmocka_unit_test(skipped_speech_becomes_a_span_between_the_segments_around_it),
        cmocka_unit_test(a_span_without_marks_keeps_its_time_when_it_is_halved),
        cmocka_unit_test(a_loop_is_cut_where_the_attention_stalls_or_retreats),
        cmocka_unit_test(diffuse_attention_or_an_expectation_of_no_speech_marks_invention),
        cmocka_unit_test(a_jump_that_the_path_does_not_make_is_no_skip_and_words_stay_whole),
        cmocka_unit_test(a_timestamp_before_a_pause_starts_its_segment_after_it),
        cmocka_unit_test(a_doubtful_detector_asks_more_of_the_model),
        cmocka_unit_test(every_verdict_makes_progress),
        cmocka_unit_test(
            speech_needs_some_sure_frames_and_then_takes_in_doubtful_ones_and_short_gaps),
        cmocka_unit_test(a_quiet_sentence_is_raised_and_its_neighbours_are_not),
        cmocka_unit_test(a_turn_ends_at_the_first_long_pause_after_some_speech),
        cmocka_unit_test(pauses_move_out_of_words_and_a_distant_breath_stays_out),
        cmocka_unit_test(a_word_goes_where_it_attends_and_a_first_word_goes_before_the_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
