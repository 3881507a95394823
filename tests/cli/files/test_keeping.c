/* What is already there: corrections, modes, inputs, and the transcripts of other runs. */
#include "tests/cli/command_test.h"

#include <sys/xattr.h>

#define DONE "0 transcribed, 1 already done"

TEST(other_content_is_kept_as_a_numbered_backup)
{
    assert_string_equal(
        SUCCEED(TRANSCRIBE "-o backups/a.txt one.wav && " TRANSCRIBE "-o backups/a.txt one.wav")
            .err,
        "");
    assert_string_equal(files_in("backups"), "a.txt ");
    scratch_text("backups/a.txt", "first correction");
    assert_string_equal(SUCCEED(TRANSCRIBE "-o backups/a.txt one.wav").err,
                        "asr: backups/a.txt: the earlier version is kept as backups/a.txt.~1~\n");
    scratch_text("backups/a.txt", "second correction");
    SUCCEED(TRANSCRIBE "-o backups/a.txt one.wav && cmp one.txt backups/a.txt");
    assert_string_equal(scratch_content("backups/a.txt.~1~"), "first correction");
    assert_string_equal(scratch_content("backups/a.txt.~2~"), "second correction");
    SUCCEED(TRANSCRIBE "--force -o backups/a.txt two.wav && cmp two.txt backups/a.txt");
    assert_string_equal(files_in("backups"), "a.txt a.txt.~1~ a.txt.~2~ ");
}

TEST(every_command_keeps_backups_and_modes)
{
    static const char *const commands[][2] = {
        {"transcribe -m model --beam 1 one.wav", "a.srt"},
        {"align -m model --beam 1 one.wav talks/a.txt", "a.json"},
        {"plot -m model --beam 1 one.wav", "a.svg"},
        {"prepare talks", "a.tsv"},
    };
    SUCCEED("mkdir talks && cp one.wav talks/a.wav && echo ten of clubs >talks/a.txt");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *command = commands[i][0], *file = commands[i][1];
        scratch_text(file, "mine");
        Run run = with_status(
            1, run_shell("chmod 440 %s && " ASR "%s --force -o %s", file, command, file));
        assert_contains(run.err, "write-protected");
        assert_string_equal(scratch_content(file), "mine");
        run =
            SUCCEED("umask 022 && chmod 640 %s && " ASR "%s -o %s && stat -c %%a %s && cat %s.~1~",
                    file, command, file, file, file);
        assert_string_equal(run.out, "640\nmine");
        assert_string_not_equal(scratch_content(file), "mine");
    }
}

TEST(prepare_keeps_the_list_of_doubtful_rows)
{
    SUCCEED("mkdir sure && cp one.wav sure/a.wav && echo ten of clubs >sure/a.txt");
    scratch_text("lists/rows.doubtful.tsv", "half reviewed");
    SUCCEED(ASR "prepare sure -o lists/rows.tsv");
    assert_string_equal(files_in("lists"), "rows.doubtful.tsv.~1~ rows.tsv ");
    assert_string_equal(scratch_content("lists/rows.doubtful.tsv.~1~"), "half reviewed");
}

TEST(no_file_that_a_command_reads_is_replaced)
{
    static const char *const commands[] = {
        "transcribe -m model one.wav --phrases names.txt -o names.txt",
        "transcribe -m model one.wav --phrases names.txt -o alias.txt",
        "transcribe -m model one.wav --lm names.txt -o ./names.txt",
        "transcribe -m model one.wav --phrases reads/one.txt -o reads/",
        "transcribe -m copy one.wav -o copy/config.json",
        "align -m model one.wav one.txt --phrases names.txt -o names.txt",
        "align -m model one.wav names.txt -o names.txt",
        "plot -m model one.wav --phrases names.txt -o alias.svg",
        "generate -m model text --phrases names.txt -o names.txt",
        "prepare reads -o alias.tsv",
    };
    SUCCEED(
        "echo Robin >names.txt && mkdir reads && ln names.txt reads/one.txt && cp -rL model copy "
        "&& cp one.wav reads && for e in txt svg tsv; do ln -s names.txt alias.$e; done");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        Run run = with_status(2, run_shell(ASR "%s --force", commands[i]));
        assert_contains(run.err, "would overwrite this input");
    }
    SUCCEED("cmp model/config.json copy/config.json && test \"$(cat names.txt)\" = Robin");
}

TEST(an_extension_of_another_format_is_wrong_usage)
{
    static const char *const commands[] = {
        "transcribe -m ./absent one.wav -o out.pdf", "align -m ./absent one.wav one.txt -o out.pdf",
        "generate -m ./absent text -o out.pdf", "prepare . -o out.pdf"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_contains(with_status(2, run_shell(ASR "%s", commands[i])).err,
                        ".pdf is not a format");
    SUCCEED(TRANSCRIBE "-f txt -o out.pdf one.wav && " TRANSCRIBE "-o plain one.wav && "
                       "cmp one.txt out.pdf && cmp one.txt plain");
}

TEST(another_recording_of_the_same_name_is_a_clash)
{
    SUCCEED("mkdir monday tuesday && cp one.wav monday/rec.wav && cp two.wav tuesday/rec.wav && "
            "touch -d 2001-01-01 monday/rec.wav tuesday/rec.wav && " TRANSCRIBE "monday -o week");
    /* First by the attribute alone; then, after an editor has saved a new file, by the log alone.
     */
    static const char *const changes[] = {"cp -a week moved",
                                          "rm moved/rec.txt && " TRANSCRIBE "monday -o moved && "
                                          "cp moved/rec.txt saved && mv saved moved/rec.txt"};
    bool has_attributes = setxattr(scratch_path("one.wav"), "user.test", "", 0, 0) == 0;
    SUCCEED("%s", changes[0]);
    for (size_t i = !has_attributes; i < COUNT_OF(changes); i++) {
        if (i) SUCCEED("%s", changes[i]);
        Run run = with_status(1, run_shell(TRANSCRIBE "tuesday one.wav -o moved"));
        assert_contains(run.err, "tuesday/rec.wav: moved/rec.txt is the transcript of another");
        SUCCEED("cmp one.txt moved/rec.txt && cmp one.txt moved/one.txt");
    }
}

TEST(done_means_this_content_with_these_options)
{
    SUCCEED("mkdir in && cp one.wav in/a.wav && " TRANSCRIBE "in -o done");
    scratch_text("done/a.txt", "corrected");
    assert_contains(SUCCEED("cp -r in later && " TRANSCRIBE "later -o done").err, DONE);
    assert_contains(SUCCEED(TRANSCRIBE "in -o done -t 2 --temperature 0.0 --line-count 2").err,
                    DONE);
    assert_contains(SUCCEED("cp -rL model twin && " TRANSCRIBE "-m twin in -o done").err, DONE);
    assert_string_equal(scratch_content("done/a.txt"), "corrected");

    assert_contains(SUCCEED(TRANSCRIBE "in -o done -l de").err, "kept as done/a.txt.~1~");
    assert_string_equal(scratch_content("done/a.txt.~1~"), "corrected");
    assert_contains(SUCCEED(TRANSCRIBE "in -o done -l de").err, DONE);
    static const char *const changes[] = {
        "echo Ada >list && " TRANSCRIBE "--phrases list",
        "echo Bob >list && " TRANSCRIBE "--phrases list",
        TRANSCRIBE,
        "echo >>twin/config.json && " TRANSCRIBE "-m twin",
        TRANSCRIBE,
        "cp two.wav in/a.wav && touch -d 2001-01-01 in/a.wav && " TRANSCRIBE};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_null(strstr(SUCCEED("%s in -o done", changes[i]).err, "already done"));
    SUCCEED("cmp two.txt done/a.txt");
}

TEST(a_row_or_a_script_that_has_changed_is_not_done)
{
    scratch_text("row.tsv", "id\taudio\tstart\tend\na\ttwo.wav\t0\t2\n");
    SUCCEED(TRANSCRIBE "--manifest row.tsv -f json -o rows/");
    assert_contains(SUCCEED(TRANSCRIBE "--manifest row.tsv -f json -o rows/").err, DONE);
    SUCCEED("sed -i 's/2$/3/' row.tsv && " TRANSCRIBE "--manifest row.tsv -f json -o rows/");
    assert_contains(scratch_content("rows/a.json"), "\"duration\":3");
    for (int i = 0; i < 2; i++)
        SUCCEED("echo draft%d | " ASR "align -m model --beam 1 one.wav - -o timed/", i);
    assert_contains(scratch_content("timed/one.json"), "draft1");
}

TEST(an_output_with_no_record_is_done_unless_its_input_is_newer)
{
    scratch_text("released/one.txt", "by an earlier release");
    assert_contains(SUCCEED(TRANSCRIBE_WITHOUT_MODEL "one.wav -o released").err, DONE);
    SUCCEED("touch -d 2001-01-01 released/one.txt && " TRANSCRIBE
            "one.wav -o released && cmp one.txt released/one.txt");
    assert_string_equal(scratch_content("released/one.txt.~1~"), "by an earlier release");
}

TEST(a_pipe_is_never_done)
{
    SUCCEED(TRANSCRIBE "- -o piped/ <one.wav && " TRANSCRIBE "- -o piped/ <two.wav && "
                       "cmp one.txt piped/stdin.txt.~1~ && cmp two.txt piped/stdin.txt");
}

TEST(a_failed_run_does_not_replace_a_good_table)
{
    static const char *const commands[] = {TRANSCRIBE "--manifest drive.tsv", ASR "prepare drive"};
    scratch_text("drive.tsv", "id\taudio\na\tdrive/a.wav\nb\tdrive/b.wav\n");
    SUCCEED("mkdir drive && cp one.wav drive/a.wav && echo ten | tee drive/a.txt >drive/b.txt");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        SUCCEED("rm -rf table && cp one.wav drive/b.wav && %s -o table/t.tsv", commands[i]);
        const char *good = scratch_content("table/t.tsv");
        Run run =
            with_status(1, run_shell(": >drive/b.wav && %s --force -o table/t.tsv", commands[i]));
        assert_contains(run.err, "results are in table/t.tsv.partial");
        assert_string_equal(scratch_content("table/t.tsv"), good);
        assert_string_equal(files_in("table"), "t.tsv t.tsv.partial ");
        SUCCEED("cp one.wav drive/b.wav && %s -o table/t.tsv", commands[i]);
        assert_string_equal(files_in("table"), "t.tsv ");
    }
}

TEST(an_empty_transcript_is_explained)
{
    Run run = SUCCEED("ffmpeg -v error -f lavfi -i anullsrc -t 2 hush.wav && " TRANSCRIBE
                      "hush.wav -o hush.srt");
    assert_string_equal(run.err,
                        "asr: hush.wav: no speech was found, so its transcript is empty\n");
}

TEST(a_corrected_output_is_known_after_its_folder_is_renamed)
{
    if (!strcmp(SUCCEED("stat -c %%W .").out, "0\n")) SKIP("folders have no time of birth here");
    SUCCEED("mkdir may june && cp one.wav may/rec.wav && cp two.wav june/rec.wav && "
            "touch -d 2001-01-01 may/rec.wav june/rec.wav && " TRANSCRIBE "may -o draft && "
            "echo corrected >saved && mv saved draft/rec.txt && mv draft final");
    assert_contains(with_status(1, run_shell(TRANSCRIBE "june -o final")).err, "of another");
    assert_contains(SUCCEED(TRANSCRIBE "may -o final").err, DONE);
    assert_contains(SUCCEED(TRANSCRIBE "may -o final -l de").err, "kept as final/rec.txt.~1~");
}

/* The random model's gibberish has no evidence. */
TEST(speech_that_gets_no_text_is_reported_with_its_times)
{
    Run run = SUCCEED("ffmpeg -v error -i one.wav -af adelay=62000 late.wav && " ASR
                      "transcribe -m model -l en --beam 1 --no-fallback -f json late.wav late.wav");
    assert_contains(run.out, "\"segments\":[],");
    assert_contains(run.out, "\"left_out\":[{\"start\":62.");
    assert_contains(run.err, "asr: late.wav: what may be speech was left out at 1:02-1:0");
    assert_contains(run.err, "2 with possible speech left out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_content_is_kept_as_a_numbered_backup),
        cmocka_unit_test(every_command_keeps_backups_and_modes),
        cmocka_unit_test(prepare_keeps_the_list_of_doubtful_rows),
        cmocka_unit_test(no_file_that_a_command_reads_is_replaced),
        cmocka_unit_test(an_extension_of_another_format_is_wrong_usage),
        cmocka_unit_test(another_recording_of_the_same_name_is_a_clash),
        cmocka_unit_test(done_means_this_content_with_these_options),
        cmocka_unit_test(a_row_or_a_script_that_has_changed_is_not_done),
        cmocka_unit_test(an_output_with_no_record_is_done_unless_its_input_is_newer),
        cmocka_unit_test(a_pipe_is_never_done),
        cmocka_unit_test(a_failed_run_does_not_replace_a_good_table),
        cmocka_unit_test(an_empty_transcript_is_explained),
        cmocka_unit_test(a_corrected_output_is_known_after_its_folder_is_renamed),
        cmocka_unit_test(speech_that_gets_no_text_is_reported_with_its_times),
    };
    return cmocka_run_group_tests(tests, prepare_scratch, NULL);
}
