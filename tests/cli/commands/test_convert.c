#include "tests/cli/tones_test.h"

#define CONVERT ASR "convert "
#define CUES                                                                                       \
    "1\n00:00:01,000 --> 00:00:01,100\nOne two six ten\none.\n\n"                                  \
    "2\n00:00:09,000 --> 00:00:12,000\n会議は\n明日です\n\n"

static void refuse(int status, const char *arguments, const char *message)
{
    Run run = run_shell(CONVERT "%s", arguments);
    assert_contains(run.err, message);
    assert_int_equal(run.status, status);
}

TEST(json_gives_what_transcribing_gives)
{
    SUCCEED(HEAR "-f json,txt,srt,vtt,ass,md,docx,tsv,textgrid --line-length 5 -o heard talk.wav");
    SUCCEED(CONVERT
            "-f json,txt,srt,vtt,ass,md,docx,tsv,textgrid --line-length 5 -o made heard/talk.json");
    assert_contains(scratch_content("made/talk.srt"), "\ne dd\ncab a\n");
    SUCCEED("diff -r heard made");
}

TEST(json_of_several_recordings_or_of_a_stream_is_read)
{
    tones_file("more.wav", "bad");
    SUCCEED(HEAR "-f json talk.wav more.wav >all.json && " CONVERT "all.json -f srt -o each/");
    assert_string_equal(files_in("each"), "more.srt talk.srt ");
    assert_string_equal(SUCCEED(CONVERT "all.json").out, "e dd cab a\nbad\n");
    refuse(2, "all.json -o all.srt", "all.json: holds several recordings");
    scratch_text("live.json", "{\"text\":\" a\",\"audio_seconds\":2,\"start\":0,\"end\":1}\n"
                              "{\"text\":\" b\",\"audio_seconds\":3,\"start\":1,\"end\":2}\n");
    assert_string_equal(SUCCEED(CONVERT "live.json -f srt").out,
                        "1\n00:00:00,000 --> 00:00:02,000\na b\n\n");
}

TEST(subtitles_keep_their_cues_unless_a_rule_is_given)
{
    scratch_text("in.srt", CUES);
    assert_string_equal(SUCCEED(CONVERT "in.srt -f vtt | " CONVERT "- -f srt").out, CUES);
    assert_string_equal(SUCCEED(CONVERT "in.srt").out, "One two six ten one.\n会議は明日です\n");
    const char *anew = SUCCEED(CONVERT "in.srt -f srt --reflow").out;
    assert_string_equal(anew, "1\n00:00:01,000 --> 00:00:02,000\nOne two six ten one.\n\n"
                              "2\n00:00:09,000 --> 00:00:12,000\n会議は明日です\n\n");
    assert_string_equal(SUCCEED(CONVERT "in.srt -f srt --line-length 42").out, anew);
}

TEST(subtitles_that_were_corrected_keep_their_cues)
{
    scratch_text("fixed.json", "{\"segments\":[{\"start\":1,\"end\":1.1,\"text\":\"a\\nb\"}],"
                               "\"edited\":{\"subtitles\":true}}");
    assert_string_equal(SUCCEED(CONVERT "fixed.json -f srt").out,
                        "1\n00:00:01,000 --> 00:00:01,100\na\nb\n\n");
}

TEST(styling_is_not_dropped_silently)
{
    scratch_text("styled.srt", "00:00:01,000 --> 00:00:02,000\n<I>a</I>\n\n"
                               "00:00:03,000 --> 00:00:04,000\n{\\an8}b\n\n"
                               "00:00:05,000 --> 00:00:06,000 X1:1 X2:9 Y1:1 Y2:9\nc\n\n"
                               "00:00:07,000 --> 00:00:08,000\n<v Ada>{d} < e\n");
    assert_contains(SUCCEED(CONVERT "styled.srt -f vtt").err, "are dropped from 3 cues");
    assert_string_equal(SUCCEED(CONVERT "styled.srt -f txt").err, "");
    scratch_text("in.srt", CUES);
    assert_string_equal(SUCCEED(CONVERT "in.srt -f vtt").err, "");
}

TEST(what_is_written_scores_as_its_source)
{
    scratch_text("tag.json", "{\"segments\":[{\"start\":1,\"end\":2,\"text\":\"# is a sign.\"}]}");
    scratch_text("once.json",
                 "{\"segments\":[{\"start\":0,\"end\":2,\"speaker\":\"Ada\",\"text\":\"Hi.\"},"
                 "{\"start\":6,\"end\":8,\"speaker\":\"Bo\",\"text\":\"Yes.\"},"
                 "{\"start\":12,\"end\":14,\"speaker\":\"Ada\",\"text\":\"Good.\"},"
                 "{\"start\":18,\"end\":20,\"speaker\":\"Ada\",\"text\":\"Note: go.\"}]}");
    SUCCEED(CONVERT "tag.json once.json -f md,docx,srt -o scored");
    assert_contains(SUCCEED(ASR "score tag.json scored/tag.md").out, "WER 0.00%");
    assert_contains(SUCCEED(ASR "score tag.json scored/tag.docx").out, "WER 0.00%");
    assert_contains(SUCCEED(ASR "score once.json scored/once.srt").out, "WER 0.00%");
    assert_string_equal(SUCCEED(CONVERT "scored/once.srt").out,
                        "Ada: Hi.\nBo: Yes.\nAda: Good.\nAda: Note: go.\n");
    refuse(1, "scored/tag.docx", "find them with 'asr align'");
    scratch_text("in.ass", "[Script Info]\n");
    refuse(1, "in.ass", "save it as SubRip");
}

TEST(nothing_is_lost_or_silently_ignored)
{
    scratch_text("in.srt", CUES);
    scratch_text("other/in.vtt", "WEBVTT\n");
    scratch_text("bad.json", "{");
    scratch_text("old.txt", "mine");
    refuse(2, "in.srt -o ./in.srt", "in.srt");
    refuse(2, "in.srt other/in.vtt -o both", "would both be written to both/in.txt");
    refuse(2, "in.srt bad.json -f docx", "docx holds one recording");
    refuse(2, "in.srt -f srt --highlight", "--highlight is for ass");
    refuse(2, "in.srt -f srt --min-duration 8", "cannot be more than --max-duration");
    refuse(1, "in.srt -f rttm", "in.srt: the transcript names no speakers");
    refuse(1, "in.srt -f md --doubtful 0.5", "in.srt: the transcript has no probabilities");
    refuse(1, "bad.json in.srt -o some", "bad.json: invalid JSON");
    assert_string_equal(files_in("some"), "in.txt ");
    SUCCEED(CONVERT "in.srt -o old.txt");
    assert_string_equal(scratch_content("old.txt.~1~"), "mine");
    assert_string_equal(scratch_content("in.srt"), CUES);
}

TEST(times_may_have_minutes_and_help_has_groups)
{
    assert_string_equal(SUCCEED(HEAR "-f tsv --start 0:00.3 --end 0:00:01 talk.wav").out,
                        SUCCEED(HEAR "-f tsv --start 0.3 --end 1 talk.wav").out);
    assert_contains(with_status(2, run_shell(HEAR "--start 1:00 --end 59 talk.wav")).err,
                    "after start (60)");
    assert_contains(with_status(2, run_shell(HEAR "--start 1:75 talk.wav")).err, "is not a time");
    assert_contains(SUCCEED(ASR "transcribe --help").out, "\nCommon options:\n  -o, --output");
    assert_string_equal(SUCCEED(ASR "transcribe --help | grep -c -e '  --beam ' -e '  --lm '").out,
                        "2\n");
}

static int set_up(void **state)
{
    (void)state;
    link_models();
    tones_file("talk.wav", "e dd cab a");
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_gives_what_transcribing_gives),
        cmocka_unit_test(json_of_several_recordings_or_of_a_stream_is_read),
        cmocka_unit_test(subtitles_keep_their_cues_unless_a_rule_is_given),
        cmocka_unit_test(subtitles_that_were_corrected_keep_their_cues),
        cmocka_unit_test(styling_is_not_dropped_silently),
        cmocka_unit_test(what_is_written_scores_as_its_source),
        cmocka_unit_test(nothing_is_lost_or_silently_ignored),
        cmocka_unit_test(times_may_have_minutes_and_help_has_groups),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
