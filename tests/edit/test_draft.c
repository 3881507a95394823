#include "tests/support/testing.h"

#include "edit/draft.h"
#include "transcript/readers/read.h"

#define SEGMENT(start, end, speaker, text)                                                         \
    "{'start':" #start ",'end':" #end ",'speaker':'" speaker "','text':'" text "'}"
#define CHANGE(remove, add) "{'remove':[" remove "],'add':[" add "]}"

#define ONE SEGMENT(1, 2, "A", " One.")
#define TWO SEGMENT(3, 4, "B", " Two.")
#define THREE SEGMENT(5, 6, "A", " Three.")
#define TALK                                                                                       \
    "{'segments':[" ONE "," TWO "," THREE "],'turns':[{'start':0.5,'end':2.5,'speaker':'A'},"      \
    "{'start':2.25,'end':4,'speaker':'B'},{'start':4.5,'end':7,'speaker':'A'}]}"

static TranscriptDraft draft;
static Buffer text;

static const char *with_double_quotes(const char *given)
{
    buffer_truncate(&text, 0);
    for (; *given; given++) buffer_append(&text, *given == '\'' ? "\"" : given, 1);
    return buffer_text(&text);
}

static void start_from(const char *given)
{
    Error error;
    draft_free(&draft);
    const char *json = with_double_quotes(given);
    assert_ok(transcript_parse(json, strlen(json), "talk", &draft.transcript, &error), error);
}

static bool try_change(const char *given, bool *clashed, Error *error)
{
    const char *json = with_double_quotes(given);
    json_t *change = json_parse_object(json, strlen(json), "change", error);
    assert_ok(change, *error);
    bool ok = draft_change(&draft, change, clashed, error);
    json_decref(change);
    return ok;
}

/* Whether it clashed. */
static bool change(const char *given)
{
    Error error;
    bool clashed = false;
    assert_ok(try_change(given, &clashed, &error), error);
    return clashed;
}

static const char *segments(void)
{
    buffer_truncate(&text, 0);
    for (const Segment *segment = draft.transcript.segments.first; segment; segment = segment->next)
        buffer_append_text(&text, segment->public.text);
    return buffer_text(&text);
}

static const char *turns(void)
{
    const TranscriptSummary *summary = &draft.transcript.summary;
    buffer_truncate(&text, 0);
    for (size_t i = 0; i < summary->turn_count; i++) {
        asr_turn turn = summary->turns[i];
        buffer_printf(&text, "%s %g-%g ", turn.speaker, turn.start, turn.end);
    }
    return buffer_text(&text);
}

TEST(a_change_can_be_made_twice_and_rival_ones_both_stay)
{
    start_from(TALK);
    for (int i = 0; i < 2; i++) assert_false(change(CHANGE(TWO, SEGMENT(3, 4, "B", " Too."))));
    assert_string_equal(segments(), " One. Too. Three.");
    assert_true(change(CHANGE(TWO, SEGMENT(3, 4, "B", " To."))));
    assert_string_equal(segments(), " One. Too. To. Three.");
    assert_false(change(CHANGE(THREE "," ONE, SEGMENT(7, 8, "A", " Last."))));
    assert_string_equal(segments(), " Too. To. Last.");
}

TEST(segments_that_start_together_keep_their_order)
{
    start_from("{'segments':[" ONE "," SEGMENT(1, 2, "B", " Yes.") "]}");
    change(CHANGE(ONE, "{'start':1,'end':2,'rank':0,'text':' Won.'}"));
    assert_string_equal(segments(), " Won. Yes.");
}

TEST(a_malformed_change_changes_nothing)
{
    static const char *const changes[] = {
        "{'remove':[" ONE "]}",
        CHANGE(ONE, "7"),
        CHANGE(ONE, SEGMENT(2, 1, "A", "Backwards.")),
        CHANGE(ONE, SEGMENT(1, 1e30, "A", "Endless.")),
        CHANGE(ONE, SEGMENT(1, 2, "A", " ")),
        CHANGE(ONE, "{'start':1,'end':2,'text':'One.','channel':1000}"),
        CHANGE(ONE, "{'start':1,'end':2,'text':'One.','words':[{'text':'One.'}]}"),
    };
    start_from(TALK);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        Error error;
        assert_false(try_change(changes[i], &(bool){false}, &error));
        assert_int_equal(error.status, ASR_ERROR_USAGE);
        assert_string_equal(segments(), " One. Two. Three.");
    }
}

TEST(turns_follow_a_renaming_and_a_segment_that_changes_hands)
{
    start_from(TALK);
    change(
        CHANGE(ONE "," THREE, SEGMENT(1, 2, "Ada", " One.") "," SEGMENT(5, 6, "Ada", " Three.")));
    assert_string_equal(turns(), "Ada 0.5-2.5 B 2.25-4 Ada 4.5-7 ");
    change(CHANGE(SEGMENT(5, 6, "Ada", " Three."), SEGMENT(5, 6, "B", " Three.")));
    assert_string_equal(turns(), "Ada 0.5-2.5 B 2.25-4 Ada 4.5-5 B 5-6 Ada 6-7 ");
    start_from(TALK);
    change(CHANGE(ONE, SEGMENT(0.6, 2.4, "C", " One.")));
    assert_string_equal(turns(), "C 0.5-2.5 B 2.25-4 A 4.5-7 ");
}

TEST(a_segment_keeps_its_decoding_while_its_text_stands)
{
    start_from("{'segments':[{'start':1,'end':2,'speaker':'A','text':' One.','tokens':[7]}]}");
    change(CHANGE(ONE, SEGMENT(1, 2, "B", " One.")));
    assert_int_equal(draft.transcript.segments.first->public.token_count, 1);
    change(CHANGE(SEGMENT(1, 2, "B", " One."), SEGMENT(1, 2, "B", " Won.")));
    assert_int_equal(draft.transcript.segments.first->public.token_count, 0);
}

TEST(phrases_are_the_typed_words_that_the_model_seldom_wrote_itself)
{
    /* A star marks those that were typed. */
    static const char *const words[] = {
        " the",   " The", " the,", "* the", "* «Kowalczyk»,", " Kowalczyk", "* Kowalczyk",
        "* 1984", "* of", " 去",   "*北",   "*京。",          " plain",
    };
    Buffer given = {0};
    buffer_append_text(&given, "{'remove':[],'add':[{'start':0,'end':20,'text':'x','words':[");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        bool is_typed = *words[i] == '*';
        buffer_printf(&given, "%s{'text':'%s','start':%zu,'end':%zu,'typed':%s}", i ? "," : "",
                      words[i] + is_typed, i, i + 1, is_typed ? "true" : "false");
    }
    buffer_append_text(&given, "]}]}");
    start_from("{'segments':[]}");
    change(buffer_text(&given));
    json_t *phrases = draft_phrases(&draft);
    char *list = json_dumps(phrases, JSON_COMPACT);
    assert_string_equal(list, "[\"Kowalczyk\",\"北京\"]");
    free(list);
    json_decref(phrases);
    buffer_free(&given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_can_be_made_twice_and_rival_ones_both_stay),
        cmocka_unit_test(segments_that_start_together_keep_their_order),
        cmocka_unit_test(a_malformed_change_changes_nothing),
        cmocka_unit_test(turns_follow_a_renaming_and_a_segment_that_changes_hands),
        cmocka_unit_test(a_segment_keeps_its_decoding_while_its_text_stands),
        cmocka_unit_test(phrases_are_the_typed_words_that_the_model_seldom_wrote_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
