#include "tests/cli/tones_test.h"

#define SEPARATE HEAR "--channels separate "

/* The left speaks, then the right, then the left again. */
static int prepare(void **state)
{
    (void)state;
    link_models();
    tones_file("left.wav", "ab cd                                        dec a");
    tones_file("right.wav", "                      ea bb                       ");
    tones_file("mono.wav", "e dd");
    SUCCEED("ffmpeg -v error -i left.wav -i right.wav -filter_complex "
            "\"amerge,aeval='val(ch)*if(ch,between(t,3.5,4.7),1-between(t,1.2,7.2))':c=same\" "
            "-c:a pcm_f32le call.wav");
    return 0;
}

TEST(one_channel_can_be_heard_alone)
{
    assert_string_equal(SUCCEED(HEAR "--channel 1 call.wav").out, "ab cd\ndec a\n");
    assert_string_equal(SUCCEED(HEAR "--channel 2 call.wav").out, "ea bb\n");
    assert_contains(with_status(1, run_shell(HEAR "--channel 3 call.wav")).err, "no channel 3");
}

TEST(the_sides_are_merged_in_order_whatever_the_batch)
{
    for (int batch = 1; batch <= 8; batch += 7) {
        assert_string_equal(
            SUCCEED(SEPARATE "--batch %d call.wav mono.wav", batch).out,
            "Channel 1: ab cd\nChannel 2: ea bb\nChannel 1: dec a\nChannel 1: e dd\n");
    }
}

TEST(identical_channels_give_their_words_once)
{
    SUCCEED("ffmpeg -v error -i mono.wav -af 'pan=stereo|c0=c0|c1=c0' -c:a pcm_f32le twice.wav");
    Run run = SUCCEED(SEPARATE "twice.wav");
    assert_string_equal(run.out, "Channel 1: e dd\n");
    assert_contains(run.err, "twice.wav: channel 2 is the same as channel 1");
    assert_string_equal(SUCCEED(HEAR "--channel 2 twice.wav").out, "e dd\n");
    assert_contains(with_status(2, run_shell(HEAR "--no-bleed twice.wav")).err, "needs channel");
}

TEST(every_format_names_the_channel)
{
    SUCCEED(SEPARATE "-f json,srt,vtt,tsv,ctm,textgrid -o all call.wav");
    assert_contains(scratch_content("all/call.srt"), "\nChannel 2: ea bb\n\n3\n");
    assert_contains(scratch_content("all/call.vtt"), "\n<v Channel 2>ea bb\n");
    assert_string_equal(SUCCEED("cut -f3- all/call.tsv").out,
                        "channel\ttext\n1\tab cd\n2\tea bb\n1\tdec a\n");
    assert_string_equal(SUCCEED("cut -d' ' -f2,5 all/call.ctm").out,
                        "1 ab\n1 cd\n1 dec\n1 a\n2 ea\n2 bb\n");
    assert_contains(scratch_content("all/call.TextGrid"), "\nsize = 4\n");
    assert_string_equal(
        SUCCEED("sed -n '/Channel 2 words/,$p' all/call.TextGrid | grep -o '\"[a-e]\\+\"'").out,
        "\"ea\"\n\"bb\"\n");
    json_t *result = parse_output(SUCCEED("cat all/call.json"));
    assert_true(number_at(result, "segments", 1, "channel") == 2);
    assert_true(number_at(result, "segments", 2, "id") == 2);
    assert_true(number_at(result, "words", 3, "channel") == 2);
    assert_true(number_at(result, "words", 4, "channel") == 1);
    json_decref(result);
    scratch_text("calls.tsv", "id\taudio\nc\tcall.wav\n");
    assert_contains(SUCCEED(SEPARATE "--manifest calls.tsv").out,
                    "c\tChannel 1: ab cd Channel 2: ea bb Channel 1: dec a\n");
}

TEST(a_pipe_is_refused_before_the_model_is_loaded)
{
    static const char *const inputs[] = {"-", "/dev/stdin"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        Run run = run_shell("echo | " TRANSCRIBE_WITHOUT_MODEL "--channels separate %s", inputs[i]);
        assert_contains(with_status(2, run).err, "a pipe can be read only once");
    }
    assert_contains(with_status(2, run_shell(SEPARATE "--channel 1 call.wav")).err, "not both");
}

TEST(a_manifest_names_the_channel_of_each_row)
{
    scratch_text("sides.csv", "id,audio,channel\nagent,call.wav,1\ncaller,call.wav,2\n");
    assert_string_equal(SUCCEED(HEAR "--manifest sides.csv").out,
                        "id\ttext\nagent\tab cd dec a\ncaller\tea bb\n");
    assert_contains(with_status(1, run_shell(HEAR "--manifest sides.csv --channel 1")).err,
                    "sides.csv:3: the row has its own 'channel'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_channel_can_be_heard_alone),
        cmocka_unit_test(the_sides_are_merged_in_order_whatever_the_batch),
        cmocka_unit_test(identical_channels_give_their_words_once),
        cmocka_unit_test(every_format_names_the_channel),
        cmocka_unit_test(a_pipe_is_refused_before_the_model_is_loaded),
        cmocka_unit_test(a_manifest_names_the_channel_of_each_row),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
