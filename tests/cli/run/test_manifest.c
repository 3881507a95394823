#include "tests/cli/command_test.h"

TEST(every_row_is_answered_in_order)
{
    scratch_text("lists/rows.tsv", "id\taudio\tlanguage\nz\t../two.wav\nlost\tgone.wav\n"
                                   "a\t../one.wav\nalien\t../one.wav\tklingon\n");
    Run run = with_status(1, run_shell(TRANSCRIBE "--manifest lists/rows.tsv"));
    assert_contains(run.err, "asr: lists/rows.tsv:3: lists/gone.wav: ");
    assert_contains(run.err, "asr: lists/rows.tsv:5: language: ");
    with_status(1, run_shell(TRANSCRIBE "--manifest lists/rows.tsv -o rows.tsv"));
    assert_string_equal(scratch_content("rows.tsv"), run.out);
    /* Segments need not begin with a space, so spaces are left out of the comparison. */
    assert_string_equal(SUCCEED("tr -d ' ' <rows.tsv").out,
                        SUCCEED("printf 'id\\ttext\\nz\\t%%s\\nlost\\t\\na\\t%%s\\nalien\\t\\n' "
                                "\"$(tr -d ' \\n' <two.txt)\" \"$(tr -d ' \\n' <one.txt)\"")
                            .out);
}

TEST(rows_set_their_span_and_language_unless_a_language_is_given)
{
    scratch_text("spans.tsv", "id\taudio\tstart\tend\tlanguage\n../a/b\ttwo.wav\t1\t2.5\tfr\n");
    SUCCEED(TRANSCRIBE "--manifest spans.tsv -f tsv,json -o spans");
    assert_string_equal(files_in("spans"), ".._a_b.json .._a_b.tsv ");
    const char *span = SUCCEED(TRANSCRIBE "-f tsv -l fr --start 1 --end 2.5 two.wav").out;
    assert_string_equal(scratch_content("spans/.._a_b.tsv"), span);
    assert_string_not_equal(SUCCEED(TRANSCRIBE "-f tsv -l fr two.wav").out, span);
    assert_contains(scratch_content("spans/.._a_b.json"), "\"language\":\"french\"");

    Run run = SUCCEED(TRANSCRIBE "--manifest spans.tsv -f json -l de");
    assert_contains(run.out, "\"id\":\"../a/b\"");
    assert_contains(run.out, "\"language\":\"german\"");
}

TEST(rows_that_finish_early_wait_for_their_turn)
{
    SUCCEED("{ printf 'id\\taudio\\nfirst\\ttwo.wav\\n'; seq -f '%%g\tgone.wav' 3000; "
            "printf 'last\\tone.wav\\n'; } >many.tsv");
    Run run = with_status(1, run_shell(TRANSCRIBE "--manifest many.tsv -o many-rows.tsv"));
    assert_contains(run.err, "2 transcribed");
    assert_contains(run.err, "3000 failed\n");
    assert_string_equal(SUCCEED("cut -f1 many-rows.tsv").out, SUCCEED("cut -f1 many.tsv").out);
}

TEST(no_rows_give_only_the_header)
{
    scratch_text("header.tsv", "id\taudio\n");
    assert_string_equal(SUCCEED(TRANSCRIBE_WITHOUT_MODEL "--manifest header.tsv").out,
                        "id\ttext\n");
}

TEST(options_that_suit_no_row_are_refused_once)
{
    scratch_text("pair.tsv", "id\taudio\na\tone.wav\nb\tone.wav\n");
    Run run = with_status(2, run_shell(TRANSCRIBE "--nbest 2 --manifest pair.tsv"));
    assert_contains(run.err, "nbest");
    assert_string_equal(strchr(run.err, '\n'), "\n");
    assert_string_equal(run.out, "");
}

TEST(the_manifest_is_never_overwritten)
{
    scratch_text("own.tsv", "id\taudio\na\tone.wav\n");
    with_status(2, run_shell(TRANSCRIBE_WITHOUT_MODEL "--manifest own.tsv -o ./own.tsv"));
    scratch_text("kaldi/wav.scp", "a one.wav\n");
    scratch_text("kaldi/text", "a the reference\n");
    with_status(2, run_shell(TRANSCRIBE_WITHOUT_MODEL "--manifest kaldi -o kaldi/text"));
}

TEST(times_that_the_recording_lacks_are_refused)
{
    scratch_text("late.csv", "id,audio,begin,stop,duration\nms,one.wav,0,900,\n"
                             "rounded,one.wav,0,2,\npart,two.wav,,,2\n");
    Run run = with_status(1, run_shell(TRANSCRIBE "--manifest late.csv"));
    assert_contains(run.err, "late.csv:2: one.wav: the end, 900 s, is beyond the recording's");
    assert_contains(run.err, "correct 'stop', or, if the times are not seconds");
    assert_contains(run.err, "late.csv:4: two.wav: lasts");
    assert_contains(run.err, "1 transcribed");

    SUCCEED("ffmpeg -v error -i one.wav -map 0 -map 0 -c:a flac dubbed.mka");
    scratch_text("dubbed.csv", "audio,start,end\ndubbed.mka,0,1\ndubbed.mka,0,900\n");
    run = with_status(1, run_shell(TRANSCRIBE "--manifest dubbed.csv"));
    assert_contains(run.err, "dubbed.csv:3: dubbed.mka: the end, 900 s, is beyond");
    assert_contains(run.err, "1 transcribed");

    /* As seconds, the first of these milliseconds would fit. */
    SUCCEED("ffmpeg -v error -f lavfi -i anullsrc=r=8000:cl=mono:d=400 long.flac");
    scratch_text("ms.tsv", "start\tend\taudio\n0\t300\tlong.flac\n300\t5000\tlong.flac\n");
    run = with_status(1, run_shell(TRANSCRIBE_WITHOUT_MODEL "--manifest ms.tsv"));
    assert_contains(run.err, "ms.tsv:3: long.flac: the end, 5000 s, is beyond");
    assert_string_equal(run.out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_answered_in_order),
        cmocka_unit_test(rows_set_their_span_and_language_unless_a_language_is_given),
        cmocka_unit_test(rows_that_finish_early_wait_for_their_turn),
        cmocka_unit_test(no_rows_give_only_the_header),
        cmocka_unit_test(options_that_suit_no_row_are_refused_once),
        cmocka_unit_test(the_manifest_is_never_overwritten),
        cmocka_unit_test(times_that_the_recording_lacks_are_refused),
    };
    return cmocka_run_group_tests(tests, prepare_scratch, NULL);
}
