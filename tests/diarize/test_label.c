#include "diarize/label.h"
#include "tests/support/numbers.h"

/* Words are parted by "|", and each has a second, of which it fills nine tenths. A token is a byte.
 */
static void add_line(Transcript *transcript, double start, const char *line)
{
    Error error;
    asr_word words[20];
    int32_t tokens[100];
    char copy[100], text[100] = "", *rest = copy;
    snprintf(copy, sizeof copy, "%s", line);
    int count = 0;
    for (size_t used = 0; rest; count++) {
        words[count] = (asr_word){NULL, strsep(&rest, "|"), start + count, start + count + 0.9, 1};
        if (count) words[count - 1].next = &words[count];
        used += snprintf(text + used, sizeof text - used, "%s", words[count].text);
    }
    for (size_t i = 0; i < strlen(text); i++) tokens[i] = (unsigned char)text[i];
    asr_segment segment = {.start = start,
                           .end = words[count - 1].end,
                           .text = text,
                           .tokens = tokens,
                           .token_count = strlen(text),
                           .words = words};
    assert_ok(transcript_add(transcript, &segment, 0, &error), error);
}

/* Frees it. The result lasts until the next call. */
static const char *described(Transcript *transcript)
{
    static Buffer text;
    buffer_truncate(&text, 0);
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next) {
        const asr_segment *own = &segment->public;
        buffer_printf(&text, "[%s %g-%g:%s]", own->speaker, own->start, own->end, own->text);
        const char *rest = own->text;
        for (const asr_word *word = own->words; word; rest += strlen(word->text), word = word->next)
            assert_memory_equal(rest, word->text, strlen(word->text));
        assert_string_equal(rest, "");
        if (!segment->next) assert_ptr_equal(segment, transcript->segments.last);
    }
    transcript_free(transcript);
    return buffer_text(&text);
}

static const char *by_turns(Transcript *transcript, const asr_turn *turns, size_t count)
{
    Error error;
    assert_ok(transcript_end(transcript, &(TranscriptSummary){.turns = turns, .turn_count = count},
                             &error) &&
                  label_by_turns(transcript, &error),
              error);
    return described(transcript);
}

static const char *line_by_turns(const char *line, const asr_turn *turns, size_t count)
{
    Transcript transcript = {0};
    add_line(&transcript, 0, line);
    return by_turns(&transcript, turns, count);
}

TEST(a_reply_of_one_word_goes_to_who_said_it)
{
    const asr_turn turns[] = {{0, 2, "A"}, {2, 3, "B"}, {3, 5, "A"}};
    assert_string_equal(line_by_turns(" Any| pain?| No.| Good| news.", turns, 3),
                        "[A 0-1.9: Any pain?][B 2-2.9: No.][A 3-4.9: Good news.]");
}

TEST(a_word_whose_time_is_out_stays_with_its_sentence)
{
    const asr_turn late[] = {{0, 2.8, "A"}, {2.8, 5, "B"}},
                   early[] = {{0, 1.1, "A"}, {1.1, 5, "B"}};
    const char *line = " Any| pain?| Only| at| night.";
    assert_string_equal(line_by_turns(line, late, 2),
                        "[A 0-1.9: Any pain?][B 2-4.9: Only at night.]");
    assert_string_equal(line_by_turns(line, early, 2),
                        "[A 0-1.9: Any pain?][B 2-4.9: Only at night.]");
}

TEST(someone_who_hums_along_gets_none_of_the_words)
{
    const asr_turn turns[] = {{0, 5, "A"}, {1.9, 3, "B"}};
    assert_string_equal(line_by_turns(" It| hurts| when| I| walk.", turns, 2),
                        "[A 0-4.9: It hurts when I walk.]");
}

TEST(a_change_needs_no_punctuation_or_spaces)
{
    const asr_turn turns[] = {{0, 3, "A"}, {3, 6, "B"}};
    assert_string_equal(line_by_turns("你|好|吗|我|很|好", turns, 2),
                        "[A 0-2.9:你好吗][B 3-5.9:我很好]");
}

TEST(every_word_has_a_speaker_where_nobody_was_heard)
{
    const asr_turn turns[] = {{0, 1, "A"}, {40, 41, "B"}};
    assert_string_equal(line_by_turns(" a| b| c| d| e| f| g", turns, 2),
                        "[A 0-6.9: a b c d e f g]");
    assert_string_equal(line_by_turns(" Hello.", NULL, 0), "[Speaker 1 0-0.9: Hello.]");
}

TEST(cues_stay_whole_and_a_scripts_names_stand)
{
    Error error;
    const asr_turn turns[] = {{0, 1, "A"}, {1, 6, "B"}, {6, 9, "A"}};
    Transcript cues = {.is_subtitles = true}, script = {0};
    add_line(&cues, 0, " Hi.| How| are| you?");
    assert_string_equal(by_turns(&cues, turns, 3), "[B 0-3.9: Hi. How are you?]");
    add_line(&script, 0, " Hi.| How| are| you?");
    assert_ok(segment_set_speaker(script.segments.first, "Ada", &error), error);
    add_line(&script, 5, " Well.| Good.");
    assert_string_equal(by_turns(&script, turns, 3),
                        "[Ada 0-3.9: Hi. How are you?][B 5-5.9: Well.][A 6-6.9: Good.]");
}

TEST(turns_stay_only_beside_their_own_names)
{
    Error error;
    const TranscriptSummary summary = {.turns = &(asr_turn){0, 2, "A"}, .turn_count = 1};
    for (int is_named = 0; is_named < 2; is_named++) {
        Transcript script = {0};
        add_line(&script, 0, " Hi.");
        assert_ok((!is_named || segment_set_speaker(script.segments.first, "Ada", &error)) &&
                      transcript_end(&script, &summary, &error) && label_by_turns(&script, &error),
                  error);
        assert_int_equal(script.summary.turn_count, !is_named);
        transcript_free(&script);
    }
}

TEST(a_speaker_whom_the_count_demands_gets_words)
{
    const SpeakerClaim claims[] = {{0, 3, 0, 1}, {0, 1, 1, 0.1f}, {1, 2, 1, 0.9f}, {1, 2, 2, 0.5f}};
    for (int least = 1; least <= 3; least++) {
        SpokenWord words[] = {{0, 1, " a", 0}, {1, 2, " b", 0}, {2, 3, " c", 0}};
        attribute_ensure_speakers(words, 3, claims, COUNT_OF(claims), least);
        assert_int_equal(words[0].speaker + words[2].speaker, 0);
        assert_int_equal(words[1].speaker, least > 1);
    }
}

static size_t token_at(const void *user, const asr_segment *segment, size_t byte)
{
    (void)user, (void)segment;
    return byte;
}

TEST(parts_keep_their_own_tokens_and_none_is_only_punctuation)
{
    Error error;
    Transcript transcript = {0};
    add_line(&transcript, 0, " -| no| no| ?| no");
    SpokenWord words[] = {
        {.speaker = 1}, {.speaker = 0}, {.speaker = 1}, {.speaker = 0}, {.speaker = 0}};
    assert_ok(label_segments(&transcript.segments, (SplitRules){.token_at = token_at}, words,
                             (const char *[]){"A", "B"}, &error),
              error);
    for (const Segment *segment = transcript.segments.first; segment; segment = segment->next) {
        assert_int_equal(segment->public.token_count, strlen(segment->public.text));
        for (size_t i = 0; i < segment->public.token_count; i++)
            assert_int_equal(segment->public.tokens[i], segment->public.text[i]);
    }
    assert_string_equal(described(&transcript), "[A 0-1.9: - no][B 2-3.9: no ?][A 4-4.9: no]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_of_one_word_goes_to_who_said_it),
        cmocka_unit_test(a_word_whose_time_is_out_stays_with_its_sentence),
        cmocka_unit_test(someone_who_hums_along_gets_none_of_the_words),
        cmocka_unit_test(a_change_needs_no_punctuation_or_spaces),
        cmocka_unit_test(every_word_has_a_speaker_where_nobody_was_heard),
        cmocka_unit_test(cues_stay_whole_and_a_scripts_names_stand),
        cmocka_unit_test(turns_stay_only_beside_their_own_names),
        cmocka_unit_test(a_speaker_whom_the_count_demands_gets_words),
        cmocka_unit_test(parts_keep_their_own_tokens_and_none_is_only_punctuation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
