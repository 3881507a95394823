/* The commands, on a model that was trained on tones. */
#include "tests/cli/command_test.h"

#include "base/json.h"
#include "tests/support/numbers.h"
#include "tests/support/tones.h"

#define HEAR ASR "transcribe -m tones -t 1 "
#define SHORT "e dd cab a"

static int prepare(void **state)
{
    (void)state;
    char *fixtures = realpath("tests/fixtures", NULL);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    SUCCEED(
        "cp -r '%s/tones-v1' tones && ln -s '%s/whisper-random' whisper && cp -r tones plain && "
        "sed -i 's/\"ctc\": true/\"ctc\": false/' plain/config.json",
        fixtures, fixtures);
    free(fixtures);
    tones_file("short.wav", SHORT);
    tones_file("one.wav", "b");
    tones_file("long.wav", "ab cd    ea bb    dec a    cb ade    be d    aab c");
    return 0;
}

TEST(every_decoder_hears_the_text_in_both_precisions)
{
    static const char *const decoders[] = {
        "",
        "--beam 1",
        "--beam 16 --ctc-weight 1",
        "--decoder ctc",
        "--decoder attention",
        "--decoder attention --beam 1",
        "--temperature 0.1",
    };
    for (size_t i = 0; i < 2 * COUNT_OF(decoders); i++) {
        Run run = SUCCEED(HEAR "%s --precision %s short.wav one.wav", decoders[i / 2],
                          i % 2 ? "f32" : "int8");
        assert_string_equal(run.out, SHORT "\nb\n");
    }
}

TEST(long_audio_is_cut_at_pauses_into_a_segment_each)
{
    assert_string_equal(SUCCEED(HEAR "long.wav").out, "ab cd ea bb\ndec a cb ade\nbe d aab c\n");
    assert_contains(SUCCEED(HEAR "-f tsv short.wav").out, "\n0\t1920\t" SHORT "\n");
}

/* The tones model writes something for any sound, so its times show what it was given. */
TEST(with_vad_only_the_speech_is_heard_and_keeps_its_time)
{
    if (run_shell("command -v ffmpeg").status) SKIP("ffmpeg is not installed");
    SUCCEED("ffmpeg -v error -i /usr/share/pocketsphinx/test/data/librivox/"
            "sense_and_sensibility_01_austen_64kb-0880.wav -af adelay=20000 late.wav");
    const char *rows = SUCCEED(HEAR "--vad -f tsv late.wav").out;
    assert_in_range(strtol(strchr(rows, '\n'), NULL, 10), 20000, 21000);
    assert_string_not_equal(rows, SUCCEED(HEAR "-f tsv late.wav").out);
}

/* A slot then holds windows of several lengths, one after another. */
TEST(results_do_not_depend_on_the_batch)
{
    SUCCEED("for f in long one short one; do " HEAR "-f json --nbest 3 $f.wav; done >alone");
    for (int batch = 1; batch <= 4; batch += 3) {
        Run run =
            SUCCEED(HEAR "-f json --nbest 3 --batch %d long.wav one.wav short.wav one.wav", batch);
        assert_string_equal(run.out, scratch_content("alone"));
    }
}

TEST(the_default_is_joint_and_a_weight_of_zero_is_attention)
{
    const char *attention = SUCCEED(HEAR "--nbest 3 --decoder attention short.wav").out;
    const char *joint = SUCCEED(HEAR "--nbest 3 short.wav").out;
    assert_string_not_equal(joint, attention);
    assert_string_equal(
        SUCCEED(HEAR "--nbest 3 --decoder joint --ctc-weight 0.4 --length-penalty 0 short.wav").out,
        joint);
    assert_string_equal(SUCCEED(HEAR "--nbest 3 --ctc-weight 0 short.wav").out, attention);
    assert_string_equal(SUCCEED(HEAR "--nbest 3 -m plain short.wav").out, attention);
}

TEST(words_are_timed_by_ctc_or_by_attention)
{
    static const char *const ways[] = {"", "--decoder ctc", "--decoder attention", "-m plain"};
    static const int characters[][2] = {{0, 1}, {2, 4}, {5, 8}, {9, 10}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *out = SUCCEED(HEAR "%s --word-times -f json short.wav", ways[i]).out;
        json_t *result = json_loads(out, 0, NULL), *words = json_object_get(result, "words");
        assert_int_equal(json_array_size(words), COUNT_OF(characters));
        for (size_t w = 0; w < COUNT_OF(characters); w++) {
            double start = 0, end = 0, probability = 0;
            json_unpack(json_array_get(words, w), "{sF sF sF}", "start", &start, "end", &end,
                        "probability", &probability);
            /* Attention places a boundary only to within a character. */
            double slack = strstr(ways[i], "plain") ? TONE_SECONDS + 0.01 : 0.05;
            assert_near(start, (1 + characters[w][0]) * TONE_SECONDS, slack);
            assert_near(end, (1 + characters[w][1]) * TONE_SECONDS, TONE_SECONDS + 0.01);
            assert_near(probability, 0.9, 0.1 + 1e-6);
        }
        json_decref(result);
    }
}

TEST(phrases_are_read_as_people_save_them_and_steer_the_search)
{
    scratch_text("phrases.txt", "\xef\xbb\xbf"
                                "Eeee\r\n\r\n  cabd \r\n");
    assert_string_equal(SUCCEED(HEAR "--phrases phrases.txt --phrase-bonus 0 short.wav").out,
                        SHORT "\n");
    assert_contains(SUCCEED(HEAR "--phrases phrases.txt --phrase-bonus 3 short.wav").out, "cabd");
    assert_contains(SUCCEED(HEAR "--hotwords 'Eeee, cabd' --phrase-bonus 3 short.wav").out, "cabd");
    assert_contains(
        SUCCEED(HEAR "--hotwords ddd --phrases phrases.txt --phrase-bonus 3 short.wav").out,
        "cabd");
    SUCCEED("{ echo ab; printf %%0300d 0; } >prose.txt");
    assert_contains(with_status(2, run_shell(HEAR "--phrases prose.txt short.wav")).err,
                    "prose.txt:2:");
    assert_contains(with_status(2, run_shell(HEAR "--phrases gone.txt short.wav")).err, "gone.txt");
}

TEST(the_language_only_labels_the_transcript)
{
    static const char *const cases[][2] = {{"", "\"x-tones\""},
                                           {"-l auto", "\"x-tones\""},
                                           {"-l cs", "\"czech\""},
                                           {"-l wo", "\"wo\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *out = SUCCEED(HEAR "%s -f json short.wav", cases[i][0]).out;
        assert_contains(out, cases[i][1]);
        assert_contains(out, SHORT);
    }
}

TEST(options_that_cannot_apply_are_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"--task translate", "only writes what it was trained to write"},
        {"--mixed-languages", "has one language"},
        {"--decoder ctc --length-penalty 1", "attention decoder's search"},
        {"--passes 3", "is for the cmlm and mask-ctc"},
        {"--passes 10", "is for the cmlm and mask-ctc"},
        {"--mask-threshold 0.5", "is for the mask-ctc"},
        {"--length-scale 2", "is for the cmlm"},
        {"--seed 1", "needs a temperature"},
        {"-m whisper --passes 3", "is for the cmlm and mask-ctc"},
        {"-m whisper --beam 1 --length-penalty 1", "needs a beam above 1"},
        {"--prompt ab", "not trained to follow"},
        {"--reference", "needs Whisper's timestamps"},
        {"--decoder attention --ctc-weight 0.3", "is for the joint decoder"},
        {"--decoder ctc --ctc-weight 0.3", "is for the joint decoder"},
        {"--decoder joint --temperature 1", "is for the attention decoder"},
        {"--decoder ctc --nbest 2", "one hypothesis"},
        {"-m plain --decoder joint", "no CTC head"},
        {"-m whisper --decoder joint", "no CTC head"},
        {"-m whisper --decoder ctc", "no CTC head"},
        {"-m whisper --ctc-weight 0.3", "no CTC head"},
        {"-m whisper --attention monotonic --no-vad", "cannot go with"},
        {"-m whisper --mixed-languages -l de", "auto, or a list"},
        {"-m whisper -l wo", "unknown language"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = with_status(2, run_shell(HEAR "%s short.wav", cases[i][0]));
        assert_contains(run.err, cases[i][1]);
    }
}

TEST(info_describes_a_folder_or_names_its_faulty_file)
{
    const char *out = SUCCEED(ASR "info --json tones").out;
    assert_contains(out, "\"architecture\": \"asr-transformer\"");
    assert_contains(out, "\"decoders\": \"attention, ctc, joint\"");
    SUCCEED("cp -r tones newer && sed -i 's/_version\": 1/_version\": 2/' newer/config.json && "
            "cp -r tones mixed && cp whisper/tokenizer.json mixed");
    assert_contains(with_status(1, run_shell(ASR "info newer")).err,
                    "newer/config.json: format_version is 2");
    assert_contains(with_status(1, run_shell(ASR "info mixed")).err,
                    "mixed/tokenizer.json: it has");
}

TEST(plot_writes_the_format_that_the_name_asks_for)
{
    SUCCEED("for m in tones whisper; do for e in PNG svg npy; do " ASR
            "plot -m $m --no-vad --beam 1 --no-fallback short.wav -o plots/$m.$e || exit; done; "
            "ffmpeg -v error -xerror -i plots/$m.PNG -f null - || exit; done");
    assert_contains(scratch_content("plots/tones.svg"), ">c</text>");
    assert_contains(scratch_content("plots/tones.npy") + 10, "('attention', '<f4', (12, 48))");
    SUCCEED("grep -o 'base64,[^'\\'']*' plots/tones.svg | cut -c8- | base64 -d >embedded.png && "
            "ffmpeg -v error -xerror -i embedded.png -f null -");

    assert_contains(with_status(2, run_shell(ASR "plot short.wav -o a.jpg")).err, ".png, .svg");
    with_status(2, run_shell(ASR "plot short.wav"));
    with_status(2, run_shell(ASR "plot -o a.png"));
    assert_contains(with_status(1, run_shell(ASR "plot -m tones gone.wav -o a.png")).err, "gone");
    assert_contains(
        with_status(1, run_shell(ASR "plot -m tones short.wav --start 1.9 -o a.png")).err,
        "short.wav: there is no sound");
    assert_false(path_exists(scratch_path("a.png")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_decoder_hears_the_text_in_both_precisions),
        cmocka_unit_test(long_audio_is_cut_at_pauses_into_a_segment_each),
        cmocka_unit_test(with_vad_only_the_speech_is_heard_and_keeps_its_time),
        cmocka_unit_test(results_do_not_depend_on_the_batch),
        cmocka_unit_test(the_default_is_joint_and_a_weight_of_zero_is_attention),
        cmocka_unit_test(words_are_timed_by_ctc_or_by_attention),
        cmocka_unit_test(phrases_are_read_as_people_save_them_and_steer_the_search),
        cmocka_unit_test(the_language_only_labels_the_transcript),
        cmocka_unit_test(options_that_cannot_apply_are_refused_with_the_reason),
        cmocka_unit_test(info_describes_a_folder_or_names_its_faulty_file),
        cmocka_unit_test(plot_writes_the_format_that_the_name_asks_for),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
