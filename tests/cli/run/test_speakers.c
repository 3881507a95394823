#include "tests/cli/tones_test.h"
#include "tests/support/speakers.h"

#define TALK "ab cd                    dec a"

static int prepare(void **state)
{
    (void)state;
    link_models();
    use_random_speaker_model();
    tones_file("talk.wav", TALK);
    tones_file("left.wav", "ab cd                    ");
    tones_file("right.wav", "                    ea bb");
    SUCCEED(
        "ffmpeg -v error -i left.wav -i right.wav -filter_complex "
        "\"amerge,aeval='val(ch)*if(ch,gt(t,3.2),lt(t,1.2))':c=same\" -c:a pcm_f32le call.wav && "
        "mkdir voices && cp talk.wav 'voices/Ada L.wav'");
    return 0;
}

TEST(every_segment_and_word_has_a_speaker)
{
    assert_string_equal(SUCCEED(HEAR "--speakers auto talk.wav").out,
                        "Speaker 1: ab cd\nSpeaker 1: dec a\n");
    json_t *result = parse_output(SUCCEED(HEAR "--speakers 1-3 -f json --word-times talk.wav"));
    json_t *words = json_object_get(result, "words");
    assert_int_equal(json_array_size(words), 4);
    for (size_t i = 0; i < json_array_size(words); i++)
        assert_string_equal(json_string_value(json_object_get(json_array_get(words, i), "speaker")),
                            "Speaker 1");
    json_decref(result);
    assert_null(strstr(SUCCEED(HEAR "--speakers auto -f json --word-times=false talk.wav").out,
                       "\"word\""));
    assert_contains(
        SUCCEED(ASR "transcribe -m whisper --beam 1 --no-fallback --no-vad --speakers 1 talk.wav")
            .out,
        "Speaker 1: ");
}

TEST(a_count_is_obeyed_and_speakers_are_numbered_as_they_come)
{
    assert_string_equal(SUCCEED(HEAR "--speakers 2 talk.wav").out,
                        "Speaker 1: ab cd\nSpeaker 2: dec a\n");
}

TEST(rttm_asks_for_speakers_and_keeps_the_recordings_times)
{
    assert_contains(SUCCEED(HEAR "-f rttm --start 2 talk.wav").out, "SPEAKER talk 1 2.02");
}

TEST(voices_give_names_and_a_change_to_them_redoes_a_transcript)
{
    SUCCEED("cp -r voices mine && " HEAR "--voices mine -o named/ talk.wav");
    assert_string_equal(scratch_content("named/talk.txt"), "Ada L: ab cd\nAda L: dec a\n");
    SUCCEED("mkdir mine/Bo && mv mine/Ada* mine/Bo/1.wav && " HEAR
            "--voices mine -o named/ talk.wav");
    assert_string_equal(scratch_content("named/talk.txt"), "Bo: ab cd\nBo: dec a\n");
    assert_string_equal(files_in("mine"), "Bo/1.wav ");
}

TEST(bad_samples_and_models_stop_the_run_at_once)
{
    SUCCEED("mkdir empty short && ffmpeg -v error -i talk.wav -t 0.5 short/Cy.wav");
    assert_contains(with_status(2, run_shell(HEAR "--voices empty talk.wav")).err,
                    "empty: holds 0 recordings");
    assert_contains(with_status(1, run_shell(HEAR "--voices short talk.wav")).err,
                    "short/Cy.wav: has less than a second of speech");
    assert_contains(
        with_status(1, run_shell(HEAR "--speakers 2 --speaker-model empty talk.wav")).err,
        "a folder that holds campplus_cn_en_common.pt");
    assert_contains(
        with_status(1, run_shell("ASR_SPEAKER_MODEL= " ASR "pull --speakers tones")).err,
        "HF_HUB_OFFLINE forbids downloading");
}

TEST(wrong_usage_is_refused)
{
    static const char *const cases[][2] = {
        {"--speakers 0", "is not auto, a number"},
        {"--speakers 3-2", "is not auto, a number"},
        {"--speakers 2-", "is not auto, a number"},
        {"--speakers 101", "from 1 to 100"},
        {"--voices absent", "no such folder"},
        {"--speaker-model voices", "give --speakers"},
        {"--channel-names A,B", "needs --channels"},
        {"--channels separate --channel-names A,", "a short name for each"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(with_status(2, run_shell(HEAR "%s talk.wav", cases[i][0])).err,
                        cases[i][1]);
    assert_contains(with_status(2, run_shell(ASR "stream -m tones --speakers 2 </dev/null")).err,
                    "live text");
}

TEST(separate_channels_are_the_speakers)
{
    /* They need no model. */
    assert_string_equal(
        SUCCEED("ASR_SPEAKER_MODEL=absent " HEAR "--channels separate --speakers auto call.wav")
            .out,
        "Speaker 1: ab cd\nSpeaker 2: ea bb\n");
    assert_string_equal(
        SUCCEED(HEAR "--channels separate --channel-names 'Agent, Mr Bo' call.wav").out,
        "Agent: ab cd\nMr Bo: ea bb\n");
    assert_contains(
        with_status(1, run_shell(HEAR "--channels separate --channel-names A call.wav")).err,
        "call.wav: has 2 channels");
    SUCCEED("mkdir sides && ffmpeg -v error -i call.wav -af 'pan=mono|c0=c0' -c:a pcm_f32le "
            "sides/Ada.wav");
    assert_contains(SUCCEED(HEAR "--channels separate --voices sides call.wav").out,
                    "Ada: ab cd\n");
}

TEST(an_aligned_text_gets_speakers)
{
    scratch_text("talk.txt", "Ab cd. Dec a.\n");
    assert_string_equal(SUCCEED(ASR "align -m tones --speakers 2 -f txt talk.wav talk.txt").out,
                        "Speaker 1: Ab cd.\nSpeaker 2: Dec a.\n");
    assert_non_null(
        strstr(SUCCEED(ASR "align -m tones -f rttm talk.wav talk.txt").out, " Speaker_1 "));
}

/* The mark shows that the first draft came from the journal. */
TEST(a_stopped_run_keeps_its_text_and_goes_on_from_it)
{
    SUCCEED("ffmpeg -v error -stream_loop 39 -i talk.wav long.wav && " HEAR
            "--speakers auto -o whole.txt long.wav");
    Run run =
        run_shell("{ nice " HEAR "--speakers auto --batch 2 -o stopped/a.txt long.wav & } && "
                  "for i in $(seq 6000); do grep -qs position stopped/.asr-*.resume && break; "
                  "sleep 0.01; done; kill -TERM $!; wait $!");
    assert_int_equal(run.status, 130);
    assert_contains(scratch_content("stopped/a.txt.partial"), "Speaker 1: ab cd\n");
    run = SUCCEED("sed -i '2s/\\(\"segments\":[^\"]*\"\\)/\\1MARK /' stopped/.asr-*.resume && " HEAR
                  "--speakers auto -o stopped/a.txt long.wav && grep -q MARK stopped/a.txt && "
                  "sed 's/MARK *//' stopped/a.txt | cmp - whole.txt");
    assert_contains(run.err, "going on after the first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_segment_and_word_has_a_speaker),
        cmocka_unit_test(a_count_is_obeyed_and_speakers_are_numbered_as_they_come),
        cmocka_unit_test(rttm_asks_for_speakers_and_keeps_the_recordings_times),
        cmocka_unit_test(voices_give_names_and_a_change_to_them_redoes_a_transcript),
        cmocka_unit_test(bad_samples_and_models_stop_the_run_at_once),
        cmocka_unit_test(wrong_usage_is_refused),
        cmocka_unit_test(separate_channels_are_the_speakers),
        cmocka_unit_test(an_aligned_text_gets_speakers),
        cmocka_unit_test(a_stopped_run_keeps_its_text_and_goes_on_from_it),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
