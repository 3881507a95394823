/* Inputs, outputs and wrong usage. */
#include "tests/cli/command_test.h"

TEST(standard_output_has_the_inputs_in_order)
{
    Run run = SUCCEED(TRANSCRIBE "two.wav - two.wav <one.wav");
    assert_string_equal(run.out, SUCCEED("cat two.txt one.txt two.txt").out);
    assert_contains(run.err, "asr: 3 transcribed");
    assert_null(strchr(run.err, '\r'));
    assert_string_equal(SUCCEED(TRANSCRIBE "-f json two.wav one.wav | cut -d, -f1").out,
                        "{\"file\":\"two.wav\"\n{\"file\":\"one.wav\"\n");
}

TEST(a_file_takes_its_format_from_its_extension)
{
    Run run = SUCCEED(TRANSCRIBE "-o new/one.TextGrid one.wav && " TRANSCRIBE
                                 "-f txt -o new/er/one.log one.wav");
    assert_string_equal(run.out, "");
    assert_string_equal(run.err, "");
    assert_string_equal(files_in("new"), "er/one.log one.TextGrid ");
    assert_string_equal(scratch_content("new/er/one.log"), scratch_content("one.txt"));
    /* The format switches word times on, so its second tier has text. */
    SUCCEED("sed -n '/name = \"words\"/,$p' new/one.TextGrid | grep 'text = \"[^\"]'");
}

TEST(a_tree_is_mirrored_and_a_rerun_only_finishes_it)
{
    SUCCEED("mkdir -p tree/b/deep tree/.hidden && cp one.wav 'tree/a talk.v2.WAV' && "
            "cp two.wav tree/b/deep/talk.wav && cp one.wav tree/.hidden/talk.wav && "
            "echo text | tee tree/notes.txt >tree/b/._talk.wav && mkfifo tree/pipe.wav && "
            "ln -s .. tree/b/loop && ln -s .. tree/outside && ln -s b tree/alias");
    assert_string_equal(SUCCEED(TRANSCRIBE "tree").out, SUCCEED("cat one.txt two.txt").out);
    SUCCEED(TRANSCRIBE "-f srt,txt -o mirror tree/");
    assert_string_equal(files_in("mirror"),
                        "a talk.v2.srt a talk.v2.txt b/deep/talk.srt b/deep/talk.txt ");
    assert_string_equal(scratch_content("mirror/b/deep/talk.txt"), scratch_content("two.txt"));
    assert_contains(SUCCEED(TRANSCRIBE "-f srt,txt -o mirror tree").err,
                    "0 transcribed, 2 already done");

    scratch_text("mirror/b/deep/talk.txt", "corrected");
    Run run = SUCCEED("mv mirror/b/deep/talk.srt lost.srt && " TRANSCRIBE
                      "-f srt,txt -o mirror tree && cmp lost.srt mirror/b/deep/talk.srt");
    assert_contains(run.err, "1 transcribed");
    assert_string_equal(scratch_content("mirror/b/deep/talk.txt"), "corrected");
    SUCCEED(TRANSCRIBE "--force -o mirror tree && cmp two.txt mirror/b/deep/talk.txt");
}

TEST(bad_inputs_are_named_and_cost_the_others_nothing)
{
    SUCCEED("mkdir -p mixed nothing && : >mixed/empty.wav && cp one.wav mixed/good.wav && "
            "ln -s gone.wav mixed/link.wav && cp one.wav mixed/blocked.wav && "
            "mkdir -p some/blocked.txt");
    Run run = with_status(1, run_shell(TRANSCRIBE "-o some missing.wav nothing mixed two.wav"));
    assert_contains(run.err, "asr: missing.wav: ");
    assert_contains(run.err, "asr: nothing: no file in it");
    assert_contains(run.err, "asr: mixed/empty.wav: ");
    assert_contains(run.err, "asr: mixed/link.wav: ");
    assert_contains(run.err, "asr: some/blocked.txt: cannot write");
    assert_contains(run.err, "2 transcribed");
    assert_contains(run.err, "5 failed\n");
    assert_string_equal(files_in("some"), "good.txt two.txt ");

    run = with_status(1, run_shell(TRANSCRIBE_WITHOUT_MODEL "-o none.txt missing.wav"));
    assert_string_equal(run.err, "asr: missing.wav: cannot open: No such file or directory\n");
    assert_false(path_exists(scratch_path("none.txt")));
}

TEST(a_file_that_breaks_off_is_partial_until_a_rerun_completes_it)
{
    SUCCEED("ffmpeg -v error -i two.wav whole.flac && head -c 45000 whole.flac >cut.flac");
    Run run = with_status(1, run_shell(TRANSCRIBE "cut.flac"));
    assert_contains(run.err, "cut.flac");
    assert_string_not_equal(run.out, "");
    with_status(1, run_shell(TRANSCRIBE "-f txt,json -o broken cut.flac one.wav"));
    with_status(1, run_shell(TRANSCRIBE "-o broken/alone.txt cut.flac"));
    assert_string_equal(files_in("broken"),
                        "alone.txt.partial cut.json.partial cut.txt.partial one.json one.txt ");
    assert_string_equal(scratch_content("broken/cut.txt.partial"), run.out);
    assert_contains(scratch_content("broken/cut.json.partial"), "\"error\":\"cut.flac");

    SUCCEED("cp whole.flac cut.flac && " TRANSCRIBE
            "-f txt,json -o broken cut.flac one.wav && " TRANSCRIBE "-o broken/alone.txt cut.flac");
    assert_string_equal(files_in("broken"), "alone.txt cut.json cut.txt one.json one.txt ");
}

TEST(audio_without_samples_gives_empty_but_finished_outputs)
{
    SUCCEED("ffmpeg -v error -i one.wav -t 0 hush.wav && " TRANSCRIBE
            "-f txt,vtt -o hush hush.wav");
    assert_string_equal(scratch_content("hush/hush.txt"), "");
    assert_string_equal(scratch_content("hush/hush.vtt"), "WEBVTT\n\n");
}

TEST(streams_and_links_are_written_through_and_not_replaced)
{
    SUCCEED(
        "mkfifo pipe && { timeout 20 cat pipe >piped & " TRANSCRIBE
        "-o pipe one.wav two.wav; wait; } && test -p pipe && cat one.txt two.txt | cmp - piped");
    SUCCEED("ln -s /dev/stdout to-stdout && " TRANSCRIBE "-o to-stdout one.wav >got && "
            "test -L to-stdout && cmp got one.txt");
    SUCCEED("{ " TRANSCRIBE "-o /dev/fd/3 one.wav; cat two.txt >&3; } 3>>both && cmp both piped");
    SUCCEED("echo old >behind && ln -s behind link && " TRANSCRIBE "-o link one.wav && "
            "test -L link && cmp behind one.txt");
}

TEST(wrong_usage_is_refused_before_any_model_is_loaded)
{
    static const char *const cases[][2] = {
        {"", "name a file"},
        {"- -", "only once"},
        {"--manifest m.tsv one.wav", "not both"},
        {"-f srtt one.wav", "did you mean srt?"},
        {"-f , one.wav", "--format"},
        {"-l klingon one.wav", "--language"},
        {"-f srt,txt one.wav", "need a folder"},
        {"-o '' one.wav", "empty"},
        {"-o all.txt one.wav two.wav", "need a folder"},
        {"-o one.wav two.wav", "name of a recording"},
        {"-o refused one.wav twin/one.flac", "would both be written to refused/one.txt"},
        {"-o audio ./audio", "overwrite this input"},
        {"-o audio - <audio", "overwrite this input"},
        {"--force -o twin twin/audio.txt audio", "overwrite this input"},
    };
    SUCCEED(
        "mkdir twin && for name in audio twin/one.flac twin/audio.txt; do cp one.wav $name; done");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = with_status(2, run_shell(TRANSCRIBE_WITHOUT_MODEL "%s", cases[i][0]));
        assert_contains(run.err, cases[i][1]);
        assert_string_equal(strchr(run.err, '\n'), "\n");
    }
    assert_false(path_exists(scratch_path("refused")));
    Run run = with_status(1, run_shell(TRANSCRIBE_WITHOUT_MODEL "-o audio/in.txt one.wav"));
    assert_contains(run.err, "audio: cannot create the folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(standard_output_has_the_inputs_in_order),
        cmocka_unit_test(a_file_takes_its_format_from_its_extension),
        cmocka_unit_test(a_tree_is_mirrored_and_a_rerun_only_finishes_it),
        cmocka_unit_test(bad_inputs_are_named_and_cost_the_others_nothing),
        cmocka_unit_test(a_file_that_breaks_off_is_partial_until_a_rerun_completes_it),
        cmocka_unit_test(audio_without_samples_gives_empty_but_finished_outputs),
        cmocka_unit_test(streams_and_links_are_written_through_and_not_replaced),
        cmocka_unit_test(wrong_usage_is_refused_before_any_model_is_loaded),
    };
    return cmocka_run_group_tests(tests, prepare_scratch, NULL);
}
