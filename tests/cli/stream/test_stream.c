/* asr stream, with whisper-tiny on LibriVox sentences, and with a model of our own. */
#include "tests/cli/tones_test.h"
#include "tests/support/numbers.h"

#include "score/errors.h"
#include "text/normalize/normalize.h"

#define STREAM ASR "stream -m tiny -l en --beam 1 "
#define TO_PCM " -ar 16000 -ac 1 -f s16le "

static bool has_model;

/* Two sentences, with four seconds of silence between them. */
static int prepare(void **state)
{
    (void)state;
    has_model = run_shell(ASR "pull tiny").status == 0;
    char *fixtures = realpath("tests/fixtures", NULL);
    SUCCEED("ln -s '%s/tones-v1' tones", fixtures);
    free(fixtures);
    SUCCEED("set -- " SPEECH "librivox/*.wav; { ffmpeg -v error -i $1" TO_PCM
            "-; head -c 128000 /dev/zero; "
            "ffmpeg -v error -i $2" TO_PCM "-; } >speech.pcm");
    return 0;
}

static double word_error_rate(const char *heard)
{
    Error error;
    ErrorCounts counts = {0};
    const char *said =
        SUCCEED("head -n 2 " SPEECH "librivox/transcription | sed 's/<s>//; s/<.*//'").out;
    char *reference = text_normalize(NORMALIZE_ENGLISH, said, &error),
         *hypothesis = text_normalize(NORMALIZE_ENGLISH, heard, &error);
    assert_ok(reference && hypothesis &&
                  errors_count(reference, hypothesis, UNIT_WORD, &counts, &error),
              error);
    free(reference);
    free(hypothesis);
    return errors_rate(counts);
}

TEST(words_follow_their_speech_soon_however_the_pipe_is_fed)
{
    if (!has_model) SKIP("whisper-tiny is not cached, and there is no network");
    const char *lines = SUCCEED(STREAM "-f json --word-times <speech.pcm").out;
    assert_string_equal(
        SUCCEED("dd bs=333 status=none <speech.pcm | " STREAM "-f json --word-times -t 1").out,
        lines);
    Buffer text = {0};
    double heard_to = 0;
    int commits = 0;
    for (; *lines; lines = strchr(lines, '\n') + 1, commits++) {
        Error error;
        json_t *commit = json_parse_object(lines, strcspn(lines, "\n"), "output", &error);
        assert_ok(commit, error);
        double start = number_at(commit, "words", 0, "start"),
               end = json_number_value(json_object_get(commit, "end"));
        assert_true(start >= heard_to - 0.05 && end >= start);
        assert_near(json_number_value(json_object_get(commit, "audio_seconds")) - end, 1.75, 1.75);
        heard_to = end;
        buffer_append_text(&text, json_string_value(json_object_get(commit, "text")));
        json_decref(commit);
    }
    assert_true(commits >= 5 && word_error_rate(text.data) <= 25);
    buffer_free(&text);
}

TEST(text_comes_while_the_pipe_is_open_and_an_interruption_keeps_the_last_words)
{
    if (!has_model) SKIP("whisper-tiny is not cached, and there is no network");
    Run run = run_shell("mkfifo pipe; exec 3<>pipe; " STREAM "<pipe >live.txt 3>&- & "
                        "head -c 160000 speech.pcm >&3; while [ ! -s live.txt ] && kill -0 $!; do "
                        "sleep 0.05; done; "
                        "cp live.txt early.txt; kill -TERM $!; wait $!");
    const char *early = scratch_content("early.txt"), *late = scratch_content("live.txt");
    assert_int_equal(run.status, 130);
    assert_true(*early && strlen(late) > strlen(early) && strncmp(late, early, strlen(early)) == 0);
}

TEST(silence_and_nothing_give_no_text)
{
    if (!has_model) SKIP("whisper-tiny is not cached, and there is no network");
    assert_string_equal(
        SUCCEED("head -c 2000001 /dev/zero | " STREAM "&& " STREAM "</dev/null").out, "");
}

/* Its text is nonsense, since it knows only tones. */
TEST(a_model_of_our_own_hears_each_stretch_once)
{
    const char *times = SUCCEED(ASR "stream -m tones -f json <speech.pcm | sed "
                                    "'s/.*\"start\":\\([^,]*\\),\"end\":\\([^,}]*\\).*/\\1 \\2/'")
                            .out;
    double end = 0;
    int count = 0;
    for (char *rest = (char *)times; rest[0] && rest[1]; count++) {
        assert_true(strtod(rest, &rest) >= end);
        end = strtod(rest, &rest);
    }
    assert_true(count >= 3 && end > 12);
}

TEST(a_file_with_a_header_and_options_that_cannot_apply_are_refused)
{
    assert_contains(with_status(1, run_shell(ASR "stream -m tones <" SPEECH "cards/001.wav")).err,
                    "not raw samples");
    assert_contains(with_status(2, run_shell(ASR "stream -m tones --nbest 2 <speech.pcm")).err,
                    "cannot go with");
    assert_contains(with_status(2, run_shell(ASR "stream speech.pcm </dev/null")).err,
                    "standard input");
}

TEST(sound_with_no_speech_names_the_format_and_a_quiet_room_does_not)
{
    if (!has_model) SKIP("whisper-tiny is not cached, and there is no network");
    static const char *const wrong[] = {"-t 1 -ar 48000 -ac 2 -f s16le", "-t 1 -f s16be",
                                        "-t 2 -f f32le"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Run run =
            SUCCEED("ffmpeg -v error -f s16le -ar 16000 -i speech.pcm %s - | " STREAM, wrong[i]);
        assert_contains(run.err, "16 kHz mono, in signed 16-bit little-endian");
    }
    /* It does not wait for the end, which here comes only after the warning. */
    SUCCEED(
        "{ ffmpeg -v error -f s16le -ar 16000 -i speech.pcm -f s16be -; for i in $(seq 300); do "
        "grep -qs mono hint.txt && touch in-time && break; sleep 0.1; done; } | " STREAM
        "2>hint.txt; test -e in-time");
    assert_string_equal(SUCCEED(STREAM "<speech.pcm").err, "");
    assert_string_equal(SUCCEED("{ head -c 200000 /dev/zero; ffmpeg -v error -f lavfi -i "
                                "anoisesrc=d=10:c=pink:a=0.03:s=1" TO_PCM "-; } | " STREAM)
                            .err,
                        "");
}

TEST(text_invented_from_another_format_comes_with_a_warning)
{
    if (!has_model) SKIP("whisper-tiny is not cached, and there is no network");
    static const char *const wrong[][2] = {{"-t 6 -f u8", "garbled"},
                                           {"-t 2 -f s32le", "garbled"},
                                           {"-t 2 -ac 2 -f s16le", "garbled"},
                                           {"-ss 11.1 -ar 8000 -f s16le", "must be raw 16 kHz"}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Run run =
            SUCCEED("ffmpeg -v error -f s16le -ar 16000 -i speech.pcm %s - | " STREAM, wrong[i][0]);
        assert_contains(run.err, wrong[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_follow_their_speech_soon_however_the_pipe_is_fed),
        cmocka_unit_test(
            text_comes_while_the_pipe_is_open_and_an_interruption_keeps_the_last_words),
        cmocka_unit_test(silence_and_nothing_give_no_text),
        cmocka_unit_test(a_model_of_our_own_hears_each_stretch_once),
        cmocka_unit_test(a_file_with_a_header_and_options_that_cannot_apply_are_refused),
        cmocka_unit_test(sound_with_no_speech_names_the_format_and_a_quiet_room_does_not),
        cmocka_unit_test(text_invented_from_another_format_comes_with_a_warning),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
