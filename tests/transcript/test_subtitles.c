#include "tests/cli/tones_test.h"

#include <math.h>

#include "base/random.h"
#include "transcript/formats/writer.h"
#include "transcript/readers/read.h"

/* `text` has a | between words. Each lasts `pace` seconds, and an empty one is a pause of that. */
static double add_words(TranscriptWriter *writer, const char *speaker, int channel, double start,
                        double pace, const char *text)
{
    asr_word words[64] = {0};
    Buffer whole = {0};
    char *copy = strdup(text), *rest = copy;
    size_t count = 0;
    for (char *word; (word = strsep(&rest, "|"));) {
        if (*word && count) words[count - 1].next = &words[count];
        if (*word) words[count++] = (asr_word){NULL, word, start, start + pace, 1};
        buffer_append_text(&whole, word);
        start += pace;
    }
    asr_segment segment = {.start = words[0].start,
                           .end = words[count - 1].end,
                           .text = whole.data,
                           .words = words,
                           .speaker = speaker};
    writer_add(writer, &segment, channel);
    free(copy);
    buffer_free(&whole);
    return start;
}

static const char *finish(TranscriptWriter *writer)
{
    writer_end(writer, &(TranscriptSummary){0});
    const char *text = read_text(scratch_text("cues", buffer_text(&writer->out)));
    writer_free(writer);
    return text;
}

/* "START-END LINE/LINE" for each cue, in milliseconds, or else only its lines. */
static const char *describe(const char *document, bool with_times)
{
    static Buffer text;
    buffer_truncate(&text, 0);
    for (const char *at = document; (at = strstr(at, " --> "));) {
        if (with_times) {
            buffer_printf(&text, "%ld-%ld ",
                          1000 * strtol(at - 6, NULL, 10) + strtol(at - 3, NULL, 10),
                          1000 * strtol(at + 11, NULL, 10) + strtol(at + 14, NULL, 10));
        }
        for (at = strchr(at, '\n') + 1; at[0] != '\n' || at[1] != '\n'; at++)
            buffer_append(&text, *at == '\n' ? "/" : at, 1);
        buffer_append_text(&text, "|");
    }
    return buffer_text(&text);
}

static const char *lines_of(int length, int count, const char *text)
{
    TranscriptWriter writer = {.format = &format_srt, .layout = {length, count}};
    add_words(&writer, NULL, 0, 0, 0.5, text);
    return describe(finish(&writer), false);
}

TEST(lines_are_few_and_balanced)
{
    assert_string_equal(lines_of(13, 2, " one,| two| four"), "one, two four|");
    assert_string_equal(lines_of(20, 2, " one| two| six| ten| one| two"),
                        "one two six/ten one two|");
    assert_string_equal(lines_of(20, 2, " one| two,| six| ten| one| two"),
                        "one two,/six ten one two|");
}

TEST(what_does_not_fit_becomes_cues_that_end_at_punctuation)
{
    const char *text = " One| two| six.| Ten| one| two| six| ten.";
    assert_string_equal(lines_of(12, 2, text), "One two six.|Ten one two/six ten.|");
    assert_string_equal(lines_of(0, 1, text), "One two six. Ten one two six ten.|");
    assert_string_equal(lines_of(4, 3, " x| extraordinary| z"), "x/extraordinary/z|");
}

TEST(small_words_and_titles_stay_with_what_follows)
{
    assert_string_equal(lines_of(16, 2, " Sam| fed| the| old| goats"), "Sam fed/the old goats|");
    assert_string_equal(lines_of(16, 2, " Sam| saw| Mrs.| Goodwin"), "Sam saw/Mrs. Goodwin|");
    assert_string_equal(lines_of(16, 2, " Rain| came| on| for| days"), "Rain came on/for days|");
    assert_string_equal(lines_of(16, 2, " Sam| sah| einen| Fuchs"), "Sam sah/einen Fuchs|");
    assert_string_equal(lines_of(16, 2, " Sam| saw| well|-fed| cats"), "Sam saw/well-fed cats|");
}

TEST(scripts_without_spaces_break_between_their_words)
{
    assert_string_equal(lines_of(8, 1, "会|議|は、|明|日|です"), "会議は、|明日です|");
    assert_string_equal(lines_of(16, 2, "私|は|コ|ン|ピ|ュ|ー|タ|ー"), "私は/コンピューター|");
    assert_string_equal(lines_of(12, 2, "แ|ม่|ไ|ป|โ|ร|ง|เ|รี|ย|น|แ|ล้|ว"), "แม่ไป/โรงเรียนแล้ว|");
    assert_string_equal(lines_of(8, 2, "我们喜欢图书馆"), "我们喜欢/图书馆|");
}

TEST(short_cues_linger_and_pauses_stay_empty)
{
    TranscriptWriter writer = {.format = &format_srt, .layout = DEFAULT_LAYOUT};
    add_words(&writer, NULL, 0, 1, 0.02, " Stop.");
    add_words(&writer, NULL, 0, 5, 1, " One| two|||||| six.");
    assert_string_equal(describe(finish(&writer), true),
                        "1000-1834 Stop.|5000-7500 One two|12000-13500 six.|");
}

TEST(a_cue_that_was_left_up_is_spoken_before_the_next)
{
    TranscriptWriter writer = {.format = &format_srt, .layout = DEFAULT_LAYOUT};
    writer.layout.line_length = 5;
    writer.layout.line_count = 1;
    writer_add(&writer, &(asr_segment){.start = 0, .end = 20, .text = " One. Two."}, 0);
    writer_add(&writer, &(asr_segment){.start = 4, .end = 6, .text = " Six."}, 0);
    assert_string_equal(describe(finish(&writer), true),
                        "0-1916 One.|2000-3916 Two.|4000-6500 Six.|");
}

static const char *quick_exchange(const Format *format, bool no_names)
{
    TranscriptWriter writer = {.format = format, .layout = DEFAULT_LAYOUT};
    writer.layout.no_names = no_names;
    writer.layout.max_delay = 0;
    add_words(&writer, "Ada", 0, 1, 0.2, " Ready?");
    add_words(&writer, "Bo, Jr", 0, 1.2, 0.2, " Yes.");
    add_words(&writer, "Bo, Jr", 0, 6, 1, " Go.");
    return finish(&writer);
}

TEST(two_speakers_share_a_cue_with_a_line_each)
{
    assert_string_equal(describe(quick_exchange(&format_srt, false), false),
                        "Ada: Ready?/Bo, Jr: Yes.|Go.|");
    assert_string_equal(describe(quick_exchange(&format_srt, true), false), "- Ready?/- Yes.|Go.|");
    assert_string_equal(describe(quick_exchange(&format_vtt, false), false),
                        "<v Ada>- Ready?</v>/<v Bo, Jr>- Yes.</v>|<v Bo, Jr>Go.|");
    assert_contains(quick_exchange(&format_ass, false),
                    ",Default,Ada / Bo; Jr,0,0,0,,- Ready?\\N- Yes.\n");
}

TEST(channels_take_turns_or_overlap_as_their_speech_does)
{
    TranscriptWriter writer = {.format = &format_srt, .layout = DEFAULT_LAYOUT, .channel_count = 2};
    add_words(&writer, NULL, 1, 0, 1, " one| two||||| six| ten| one");
    add_words(&writer, NULL, 2, 3, 1, " yes");
    add_words(&writer, NULL, 2, 7, 1, " no");
    assert_string_equal(describe(finish(&writer), true),
                        "0-2500 Channel 1: one two|3000-4500 Channel 2: yes|"
                        "6000-9500 Channel 1: six ten one|7000-8500 Channel 2: no|");
}

TEST(a_word_is_highlighted_from_its_start)
{
    TranscriptWriter writer = {.format = &format_ass, .layout = DEFAULT_LAYOUT};
    writer.layout.highlight = true;
    add_words(&writer, NULL, 0, 1, 0.3, " One|| {two}\\N");
    assert_contains(finish(&writer), "Dialogue: 0,0:00:01.00,0:00:02.40,Default,,0,0,0,,"
                                     "{\\k60}One {\\k30}｛two｝\\\u2060N\n");
    Run run = run_shell("ffmpeg -v error -i cues -f srt - | sed 's/\u2060//'");
    assert_contains(run.out, "One ｛two｝\\N");
}

/* Random talk of two people, at up to `speed` characters a second. Returns its letters. */
static const char *add_talk(TranscriptWriter *writer, uint64_t key, double speed, int sentences)
{
    static const char *const words[] = {" the",        " cat", " a",   " garden,", " of",
                                        " remarkable", " and", " ran", " Dr."};
    static Buffer letters;
    buffer_truncate(&letters, 0);
    double now = 0;
    for (int i = 0; i < sentences; i++) {
        Buffer text = {0};
        uint64_t own = random_mix(key, (uint64_t)i), count = own % 4 ? own % 29 : 0;
        for (uint64_t k = 0; k < count; k++)
            buffer_printf(&text, "%s|", words[random_mix(own, k) % COUNT_OF(words)]);
        buffer_append_text(&text, " No.");
        for (const char *at = text.data; *at; at++) buffer_append(&letters, at, !strchr(" |", *at));
        now = add_words(writer, own % 3 ? "Ada" : "Bo", 0, now,
                        (double)text.size / (double)(count + 1) / speed, text.data);
        now += 4 * pow(random_uniform(own, 99), 4);
        buffer_free(&text);
    }
    return buffer_text(&letters);
}

TEST(any_talk_keeps_every_word_and_every_rule)
{
    for (uint64_t key = 0; key < 12; key++) {
        bool is_hurried = key % 2;
        TranscriptWriter writer = {.format = &format_vtt, .layout = DEFAULT_LAYOUT};
        const char *letters = add_talk(&writer, key, is_hurried ? 60 : 17, 80);
        const char *document = finish(&writer);
        Error error;
        Transcript read = {0};
        assert_ok(transcript_parse(document, strlen(document), "cues", &read, &error), error);
        asr_segment last = {.start = -1, .end = -1};
        for (const Segment *item = read.segments.first; item; item = item->next) {
            asr_segment cue = item->public;
            size_t column = 0, line = 1;
            for (const char *at = cue.text + 1; *at; at++) {
                line += *at == '\n';
                column = *at == '\n' ? 0 : column + 1;
                assert_true(column <= 42 && line <= 2);
                if (!strchr(" \n", *at)) assert_int_equal(*at, *letters++);
            }
            double length = cue.end - cue.start;
            assert_true(cue.start == last.start || cue.start - last.end > 2.0 / 24);
            assert_true(length > 0 && length < 7.0001);
            assert_true(is_hurried ||
                        (length > 5.0 / 6 && (double)strlen(cue.text + 1) <= 20.001 * length));
            last = cue;
        }
        assert_string_equal(letters, "");
        transcript_free(&read);
    }
}

TEST(the_finished_cues_begin_with_those_of_a_run_that_will_resume)
{
    TranscriptWriter stopped = {
        .format = &format_srt, .layout = DEFAULT_LAYOUT, .will_resume = true};
    TranscriptWriter whole = {.format = &format_srt, .layout = DEFAULT_LAYOUT};
    add_talk(&stopped, 1, 20, 31);
    add_talk(&whole, 1, 20, 60);
    const char *part = finish(&stopped);
    assert_contains(part, "\n10\n");
    assert_memory_equal(part, finish(&whole), strlen(part));
}

TEST(the_command_times_words_only_where_there_are_limits)
{
    link_models();
    tones_file("talk.wav", "e dd cab a");
    assert_string_equal(
        SUCCEED(HEAR "-f vtt --line-length 5 --line-count 1 talk.wav | grep '^[a-e]'").out,
        "e dd\ncab a\n");
    SUCCEED(HEAR "-f srt,json --word-times=false --line-length 0 --line-count 0 -o free talk.wav");
    assert_contains(scratch_content("free/talk.srt"), "\ne dd cab a\n");
    assert_contains(scratch_content("free/talk.json"), "\"words\":[]");
    assert_contains(SUCCEED(HEAR "-f json talk.wav").out, "\"words\":[{");
    SUCCEED(ASR "transcribe -m whisper -t 1 --beam 1 --no-fallback --reference -f srt,json -o "
                "plain talk.wav");
    assert_contains(scratch_content("plain/talk.json"), "\"words\":[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_few_and_balanced),
        cmocka_unit_test(what_does_not_fit_becomes_cues_that_end_at_punctuation),
        cmocka_unit_test(small_words_and_titles_stay_with_what_follows),
        cmocka_unit_test(scripts_without_spaces_break_between_their_words),
        cmocka_unit_test(short_cues_linger_and_pauses_stay_empty),
        cmocka_unit_test(a_cue_that_was_left_up_is_spoken_before_the_next),
        cmocka_unit_test(two_speakers_share_a_cue_with_a_line_each),
        cmocka_unit_test(channels_take_turns_or_overlap_as_their_speech_does),
        cmocka_unit_test(a_word_is_highlighted_from_its_start),
        cmocka_unit_test(any_talk_keeps_every_word_and_every_rule),
        cmocka_unit_test(the_finished_cues_begin_with_those_of_a_run_that_will_resume),
        cmocka_unit_test(the_command_times_words_only_where_there_are_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
