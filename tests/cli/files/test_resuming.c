/* A run that is stopped, and then run again. */
#include "tests/cli/command_test.h"

/* Sends the signal once the journal in the folder has this many entries. */
static void stop_early(const char *signal, int entries, const char *folder, const char *arguments)
{
    Run run = run_shell("{ nice " TRANSCRIBE "--batch 2 %s & } && for i in $(seq 6000); do "
                        "test $(cat %s/.asr-*.resume | grep -c position) -ge %d && break; "
                        "sleep 0.01; done; kill -%s $!; wait $!",
                        arguments, folder, entries, signal);
    assert_int_equal(run.status, strcmp(signal, "KILL") == 0 ? 137 : 130);
}

static int set_up(void **state)
{
    prepare_scratch(state);
    SUCCEED("ffmpeg -v error -stream_loop 24 -i two.wav long.wav && " TRANSCRIBE
            "-f txt,json,srt -o whole/ long.wav");
    return 0;
}

TEST(the_result_is_that_of_a_run_that_was_never_stopped)
{
    stop_early("KILL", 2, "twice", "-f txt,json,srt -o twice/ long.wav");
    SUCCEED("printf 'torn' >>$(ls twice/.asr-*.resume)");
    stop_early("TERM", 6, "twice", "-f txt,json,srt -o twice/ long.wav");
    SUCCEED("test -s twice/long.txt.partial");
    assert_contains(SUCCEED(TRANSCRIBE "-f txt,json,srt -o twice/ long.wav").err,
                    "asr: long.wav: going on after the first ");
    SUCCEED("diff -r whole twice");
}

TEST(what_was_done_is_not_recognised_again)
{
    stop_early("KILL", 1, "reused", "-o reused/a.txt long.wav");
    SUCCEED("sed -i '2s/\\(\"segments\":[^\"]*\"\\)/\\1MARK/' reused/.asr-*.resume && " TRANSCRIBE
            "-o reused/a.txt long.wav && sed 's/^MARK *//' reused/a.txt | cmp - whole/long.txt");
    assert_contains(scratch_content("reused/a.txt"), "MARK");
    assert_string_equal(files_in("reused"), "a.txt ");
}

TEST(corrections_to_a_partial_file_are_not_lost)
{
    stop_early("INT", 2, "edited", "-f txt,json,srt -o edited/ long.wav");
    SUCCEED("sed -i '1s/^/Dear /' edited/long.txt.partial && "
            "sed -i -e '3s/^/Dear /' -e '$d' edited/long.srt.partial && "
            "sed -i 's/long.wav/mine/' edited/long.json.partial && " TRANSCRIBE
            "-f txt,json,srt -o edited/ long.wav && cmp whole/long.json edited/long.json && "
            "sed '1s/^/Dear /' whole/long.txt | cmp - edited/long.txt && "
            "sed '3s/^/Dear /' whole/long.srt | cmp - edited/long.srt");
    assert_string_equal(files_in("edited"), "long.json long.json.partial.~1~ long.srt long.txt ");
}

TEST(other_options_or_audio_start_afresh)
{
    SUCCEED("cp long.wav changing.wav");
    stop_early("KILL", 1, "afresh", "-o afresh/a.txt changing.wav");
    SUCCEED("cp -a afresh saved");
    assert_string_equal(SUCCEED(TRANSCRIBE "--end 40 -o afresh/a.txt changing.wav").err, "");
    assert_string_equal(SUCCEED("cp two.wav changing.wav && " TRANSCRIBE
                                "-o saved/a.txt changing.wav && cmp two.txt saved/a.txt")
                            .err,
                        "");
}

TEST(separate_channels_and_the_rows_of_a_table_go_on_too)
{
    SUCCEED(
        "ffmpeg -v error -i long.wav -t 400 -af 'pan=stereo|c0=c0|c1=c0,adelay=0|7000' call.wav");
    scratch_text("rows.tsv", "id\taudio\na\tone.wav\nb\tcall.wav\n");
    stop_early("TERM", 4, "rows", "--channels separate --manifest rows.tsv -o rows/a.json");
    SUCCEED("grep -q '\"end\"' rows/.asr-*.resume && " TRANSCRIBE
            "--channels separate --manifest rows.tsv -o rows/a.json && " TRANSCRIBE
            "--channels separate --manifest rows.tsv -f json | cmp - rows/a.json");
    assert_string_equal(files_in("rows"), "a.json ");
}

TEST(corrections_saved_on_windows_are_taken_over_as_plain_utf8)
{
    stop_early("INT", 2, "windows", "-f txt,srt -o windows/ long.wav");
    SUCCEED("(cd windows && sed -i -e '1s/^/\ufeffDear /' -e 's/$/\\r/' long.txt.partial && "
            "sed -e '3s/^/Dear /' -e 's/$/\\r/' long.srt.partial | iconv -f UTF-8 -t UTF-16 >saved "
            "&& mv saved long.srt.partial) && " TRANSCRIBE "-f txt,srt -o windows/ long.wav && "
            "sed '1s/^/Dear /' whole/long.txt | cmp - windows/long.txt && "
            "sed '3s/^/Dear /' whole/long.srt | cmp - windows/long.srt");
    assert_string_equal(files_in("windows"), "long.srt long.txt ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_is_that_of_a_run_that_was_never_stopped),
        cmocka_unit_test(what_was_done_is_not_recognised_again),
        cmocka_unit_test(corrections_to_a_partial_file_are_not_lost),
        cmocka_unit_test(other_options_or_audio_start_afresh),
        cmocka_unit_test(separate_channels_and_the_rows_of_a_table_go_on_too),
        cmocka_unit_test(corrections_saved_on_windows_are_taken_over_as_plain_utf8),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
