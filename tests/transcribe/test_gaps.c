/* Gaps in a text, passages for the language, and what is left out, on drawn speech. */
#include "tests/transcribe/drawn.h"
#include "transcribe/language/follow.h"
#include "transcribe/review/gaps.h"
#include "transcribe/review/guard.h"
#include "transcribe/review/left_out.h"
#include "transcript/ranges.h"

/* Each gap as "TOKEN:BEGIN-END ". */
static const char *gaps_in(const Alignment *alignment, const char *picture)
{
    static Buffer listing;
    int places[MAX_HYPOTHESIS_LENGTH] = {0}, count = guard_find_loop(alignment, 0, places);
    Gap gaps[MAX_GAPS];
    buffer_truncate(&listing, 0);
    for (int i = 0, found = gaps_find(alignment, count, true, places, draw(picture), gaps);
         i < found; i++)
        buffer_printf(&listing, "%d:%d-%d ", gaps[i].token, gaps[i].frames.begin,
                      gaps[i].frames.end);
    return buffer_text(&listing);
}

TEST(a_short_utterance_at_either_edge_is_a_gap_unless_the_detector_doubts_it)
{
    Alignment alignment = {0};
    attend(&alignment, 7, 110, 290, 0.6f);
    assert_string_equal(gaps_in(&alignment, "          ####################      "), "");
    assert_string_equal(gaps_in(&alignment, "  ####    ####################      "), "0:0-100 ");
    assert_string_equal(gaps_in(&alignment, "          ####################  ### "), "7:300-360 ");
    assert_string_equal(gaps_in(&alignment, "  ????    ####################  ??? "), "");
}

TEST(between_two_words_a_hesitation_is_no_gap_and_a_phrase_is)
{
    Alignment alignment = {0};
    attend(&alignment, 4, 10, 90, 0.6f);
    attend(&alignment, 4, 290, 370, 0.6f);
    assert_string_equal(gaps_in(&alignment, "##########   ######         ########## "), "");
    assert_string_equal(gaps_in(&alignment, "##########   ############   ########## "),
                        "4:100-280 ");
}

TEST(a_number_accounts_for_the_time_that_its_digits_take)
{
    static const char running[] = "###################################### ";
    Alignment alignment = {0};
    attend(&alignment, 4, 10, 90, 0.6f);
    attend(&alignment, 4, 260, 370, 0.6f);
    assert_string_not_equal(gaps_in(&alignment, running), "");
    alignment.lengths[3] = alignment.lengths[4] = 135;
    assert_string_equal(gaps_in(&alignment, running), "");
}

TEST(passages_part_at_the_longest_pauses_and_have_speech_enough)
{
    assert_int_equal(language_passages(draw("####################   #####")).count, 0);
    Passages passages =
        language_passages(draw("####################  #####      ####################"));
    assert_int_equal(passages.count, 2);
    assert_true(passages.ranges[0].end == 300 && passages.ranges[1].begin == 300);
    assert_int_equal(passages.ranges[1].end, 530);
}

TEST(what_is_left_out_has_the_times_of_its_speech)
{
    Buffer ranges = {0};
    left_out_add(&ranges, draw("  ###  ##             #### "), 60);
    const asr_range *items = (const asr_range *)ranges.data;
    assert_int_equal(ranges_count(&ranges), 2);
    assert_near(items[0].start, 60.2, 1e-9);
    assert_near(items[0].end, 60.9, 1e-9);
    assert_near(items[1].start, 62.2, 1e-9);
    buffer_free(&ranges);
}

/* Whole seconds that touch are joined, so the list must match the runs of a bitmap. */
TEST(ranges_in_any_order_are_the_runs_of_their_union)
{
    for (int seed = 0; seed < 200; seed++) {
        bool covered[64] = {0};
        Buffer ranges = {0};
        for (int i = 0; i < seed % 12; i++) {
            int start = random_below(seed, i, 55), length = 1 + random_below(seed, 100 + i, 6);
            memset(covered + start, true, length);
            ranges_add(&ranges, (asr_range){start, start + length});
        }
        size_t runs = 0;
        for (int t = 0; t < 63; t++) {
            runs += covered[t] && !covered[t + 1];
            assert_int_equal(ranges_hold(&ranges, (asr_range){t, t + 1}), covered[t]);
        }
        assert_int_equal(ranges_count(&ranges), runs);
        buffer_free(&ranges);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_utterance_at_either_edge_is_a_gap_unless_the_detector_doubts_it),
        cmocka_unit_test(between_two_words_a_hesitation_is_no_gap_and_a_phrase_is),
        cmocka_unit_test(a_number_accounts_for_the_time_that_its_digits_take),
        cmocka_unit_test(passages_part_at_the_longest_pauses_and_have_speech_enough),
        cmocka_unit_test(what_is_left_out_has_the_times_of_its_speech),
        cmocka_unit_test(ranges_in_any_order_are_the_runs_of_their_union),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
