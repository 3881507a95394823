#include "tests/cli/tones_test.h"

#include "transcript/formats/writer.h"

/* `text` has a | between words. Each lasts a second, and an empty one is a second's pause. */
static void add_words(TranscriptWriter *writer, int channel, double start, const char *text)
{
    asr_word words[64] = {0};
    char *copy = strdup(text), *rest = copy;
    size_t count = 0;
    double now = start;
    for (char *word; (word = strsep(&rest, "|"));) {
        if (*word && count) words[count - 1].next = &words[count];
        if (*word) words[count++] = (asr_word){NULL, word, now, now + 1, 1};
        now++;
    }
    asr_segment segment = {.start = start, .end = now, .text = text, .words = words};
    writer_add(writer, &segment, channel);
    free(copy);
}

/* Without the cues' numbers, and with times as seconds. */
static const char *finish(TranscriptWriter *writer)
{
    writer_end(writer, &(TranscriptSummary){0});
    scratch_text("cues", buffer_text(&writer->out));
    writer_free(writer);
    return SUCCEED("sed -E '/^([0-9]*|WEBVTT)$/d; s/00:00:(..)[,.]000/\\1/g; s/ --> /-/' cues").out;
}

static const char *cues(int length, int count, const char *text)
{
    TranscriptWriter writer = {.format = &format_srt, .layout = {length, count}};
    add_words(&writer, 0, 0, text);
    return finish(&writer);
}

TEST(lines_are_few_and_balanced)
{
    assert_string_equal(cues(13, 2, " one,| two| four"), "00-03\none, two four\n");
    assert_string_equal(cues(20, 2, " one| two| six| ten| one| two"),
                        "00-06\none two six\nten one two\n");
    assert_string_equal(cues(20, 2, " one| two,| six| ten| one| two"),
                        "00-06\none two,\nsix ten one two\n");
}

TEST(what_does_not_fit_becomes_cues_that_end_at_punctuation)
{
    const char *text = " One| two| six.| Ten| one| two| six| ten.";
    assert_string_equal(cues(12, 2, text), "00-03\nOne two six.\n03-08\nTen one two\nsix ten.\n");
    assert_string_equal(cues(12, 0, text), "00-08\nOne two six.\nTen one two\nsix ten.\n");
    assert_string_equal(cues(0, 1, text), "00-08\nOne two six. Ten one two six ten.\n");
}

TEST(pauses_stay_empty)
{
    assert_string_equal(cues(42, 2, "|| one|| two||| six||"), "02-05\none two\n07-08\nsix\n");
}

TEST(wide_characters_count_twice_and_long_words_stay_whole)
{
    assert_string_equal(cues(8, 1, "会|議|は、|明|日|です"), "00-03\n会議は、\n03-06\n明日です\n");
    assert_string_equal(cues(4, 3, " a| extraordinary| b"), "00-03\na\nextraordinary\nb\n");
}

TEST(channels_interleave_their_cues_and_only_a_visible_label_takes_room)
{
    static const char *const expected[] = {
        "00-02\nChannel 1: one\ntwo\n03-04\nChannel 2: yes\n05-06\nChannel 1: six\n",
        "00-02\n<v Channel 1>one two\n03-04\n<v Channel 2>yes\n05-06\n<v Channel 1>six\n"};
    for (int i = 0; i < 2; i++) {
        TranscriptWriter writer = {
            .format = i ? &format_vtt : &format_srt, .layout = {16, 2}, .channel_count = 2};
        add_words(&writer, 1, 0, " one| two|||| six");
        add_words(&writer, 2, 3, " yes");
        assert_string_equal(finish(&writer), expected[i]);
    }
}

TEST(the_command_times_words_only_where_there_are_limits)
{
    link_models();
    tones_file("talk.wav", "e dd cab a");
    assert_string_equal(
        SUCCEED(HEAR "-f vtt --line-length 5 --line-count 1 talk.wav | grep '^[a-e]'").out,
        "e dd\ncab a\n");
    SUCCEED(HEAR "-f srt,json --line-length 0 --line-count 0 -o free talk.wav");
    assert_contains(scratch_content("free/talk.srt"), "\ne dd cab a\n");
    assert_contains(scratch_content("free/talk.json"), "\"words\":[]");
    SUCCEED(ASR "transcribe -m whisper -t 1 --beam 1 --no-fallback --reference -f srt,json -o "
                "plain talk.wav");
    assert_contains(scratch_content("plain/talk.json"), "\"words\":[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_few_and_balanced),
        cmocka_unit_test(what_does_not_fit_becomes_cues_that_end_at_punctuation),
        cmocka_unit_test(pauses_stay_empty),
        cmocka_unit_test(wide_characters_count_twice_and_long_words_stay_whole),
        cmocka_unit_test(channels_interleave_their_cues_and_only_a_visible_label_takes_room),
        cmocka_unit_test(the_command_times_words_only_where_there_are_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
