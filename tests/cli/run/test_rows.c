/* What a manifest's rows may and may not be written to. */
#include "tests/cli/tones_test.h"

static int prepare(void **state)
{
    (void)state;
    link_models();
    tones_file("a.wav", "e dd");
    scratch_text("rows.tsv", "id\taudio\na\ta.wav\nb\tgone.wav\n");
    return 0;
}

TEST(formats_of_one_recording_need_a_folder)
{
    static const char *const outputs[] = {"-o m.srt", "-o m.TextGrid", "-f vtt"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        Run run = run_shell(TRANSCRIBE_WITHOUT_MODEL "--manifest rows.tsv %s", outputs[i]);
        assert_contains(with_status(2, run).err, "need a folder");
    }
    with_status(1, run_shell(HEAR "--manifest rows.tsv -f srt -o cues/"));
    assert_string_equal(files_in("cues"), "a.srt ");
}

TEST(only_a_format_that_shows_a_failed_row_is_finished_with_one)
{
    with_status(1, run_shell(HEAR "--manifest rows.tsv -o out/m.ctm"));
    with_status(1, run_shell(HEAR "--manifest rows.tsv -o out/m.json"));
    assert_string_equal(files_in("out"), ".asr-74ae0821e845ab8a.resume m.ctm.partial m.json ");
}

TEST(spans_belong_in_the_manifest)
{
    for (int i = 0; i < 2; i++) {
        Run run =
            run_shell(TRANSCRIBE_WITHOUT_MODEL "--manifest rows.tsv --%s 1", i ? "start" : "end");
        assert_contains(with_status(2, run).err, "do not go with --manifest");
    }
}

TEST(regional_codes_work_and_unknown_languages_name_the_way_out)
{
    scratch_text("voices.tsv", "audio\tlocale\na.wav\tsv-SE\na.wav\tkab\na.wav\tklingon\n");
    const char *command =
        ASR "transcribe -m whisper -t 1 --beam 1 --no-fallback -f json --manifest voices.tsv";
    Run run = with_status(1, run_shell("%s", command));
    assert_contains(run.out, "\"language\":\"swedish\"");
    assert_contains(run.err,
                    "-l auto overrides the manifest's language column)\nasr: voices.tsv:4: ");
    assert_contains(strstr(run.err, "voices.tsv:4"), "-l auto overrides");
    SUCCEED("%s -l auto", command);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_of_one_recording_need_a_folder),
        cmocka_unit_test(only_a_format_that_shows_a_failed_row_is_finished_with_one),
        cmocka_unit_test(spans_belong_in_the_manifest),
        cmocka_unit_test(regional_codes_work_and_unknown_languages_name_the_way_out),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
