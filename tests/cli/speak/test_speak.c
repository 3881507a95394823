/* `asr speak`, with a tiny voice that knows the tones a to e. It stands for the voices of format
 * version 1 that users keep, so it must never be made again. */
#include "tests/cli/command_test.h"

#include "tests/support/numbers.h"
#include "tests/support/tones.h"

#define SPEAK ASR "speak -m voice "

static int prepare(void **state)
{
    (void)state;
    char *fixtures = realpath("tests/fixtures", NULL);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    SUCCEED("cp -r '%s/voice-v1' voice && ln -s '%s/tones-v1' judge", fixtures, fixtures);
    free(fixtures);
    return 0;
}

static double seconds_of(const char *arguments)
{
    return strtod(SUCCEED(SPEAK "%s | wc -c", arguments).out, NULL) / 2 / ASR_SAMPLE_RATE;
}

static void assert_same_sound(const char *one, const char *other)
{
    SUCCEED(SPEAK "%s >one.raw && " SPEAK "%s >other.raw && cmp one.raw other.raw", one, other);
}

TEST(a_stored_voice_is_understood_in_each_usual_format)
{
    static const char *const formats[] = {"wav", "FLAC", "opus", "aiff"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        assert_string_equal(SUCCEED(SPEAK "'Ab e.' -o said.%s && " ASR
                                          "transcribe -t 1 -m judge said.%s",
                                    formats[i], formats[i])
                                .out,
                            "ab e\n");
    }
    SUCCEED(SPEAK "'Ab e.' -f wav | cmp - said.wav");
}

TEST(every_listed_format_is_written)
{
    for (size_t i = 0; asr_sound_format_at(i); i++)
        SUCCEED(SPEAK "a -o all.%s && test $(wc -c <all.%s) -gt 1000", asr_sound_format_at(i),
                asr_sound_format_at(i));
    assert_contains(with_status(2, run_shell(SPEAK "a -o a.pdf")).err, "wav, flac");
}

TEST(an_argument_a_file_and_a_pipe_sound_the_same)
{
    scratch_text("text.txt", "\ufeffAb,\r\ncd. E!\r\n");
    SUCCEED("iconv -f utf-8 -t utf-16le text.txt >wide.txt");
    assert_same_sound("Ab, cd. E!", "-i text.txt");
    assert_same_sound("Ab, cd. E!", "<wide.txt");
    assert_contains(with_status(2, run_shell(SPEAK "text.txt -o no.wav")).err, "-i");
}

TEST(a_sentence_is_spoken_while_the_pipe_is_still_open)
{
    SUCCEED("(echo Ab.; for i in $(seq 600); do test -s early && break; sleep 0.1; done; "
            "test -s early && touch heard) | " SPEAK ">early && test -e heard");
}

TEST(speed_changes_the_length_and_the_seed_the_samples)
{
    assert_near(seconds_of("'Abc de. Ea.' --speed 1.5") / seconds_of("'Abc de. Ea.'"), 2.0 / 3,
                0.01);
    assert_same_sound("ab --seed 7", "ab --seed 7");
    with_status(1, run_shell(SPEAK "ab --seed 8 | cmp - one.raw"));
    assert_contains(with_status(2, run_shell(SPEAK "a --speed 0")).err, "--speed");
    assert_contains(with_status(2, run_shell(SPEAK "a --no-noise")).err, "autoregressive");
}

TEST(a_long_text_with_no_pause_is_spoken_whole)
{
    SUCCEED("yes abd | head -40 >words && tr -d '\\n' <words >word");
    assert_near(seconds_of("-i words") / TONE_SECONDS, 160, 40);
    assert_near(seconds_of("-i word") / TONE_SECONDS, 120, 40);
}

TEST(what_the_voice_never_saw_is_named_once)
{
    assert_string_equal(SUCCEED(SPEAK "'Áb жd? Áж.' >named.raw").err,
                        "asr: warning: the voice never saw 'á' (U+00E1), and reads it as 'a'\n"
                        "asr: warning: the voice never saw 'ж' (U+0436), and leaves it out\n"
                        "asr: warning: the voice never saw '?' (U+003F), and reads it as '.'\n");
    assert_contains(with_status(1, run_shell(SPEAK "ж -o none.wav")).err,
                    "nothing that this voice can say");
    assert_contains(
        with_status(1, run_shell("printf 'Ab. \\377 cdeab' | " SPEAK "-o none.wav")).err,
        "not UTF-8");
    assert_null(strstr(files_in("."), "none.wav"));
    assert_null(strstr(files_in("."), ".asr-"));
}

TEST(a_pronouncer_gives_the_phonemes_of_words_that_the_lexicon_lacks)
{
    scratch_text("words.tsv", "id\tsource\ttext\n1\tquux\tTWO ONE\n2\tzed\tTHREE\n");
    SUCCEED(ASR "train text --train words.tsv --valid words.tsv --out guesser -t 1 width=16 "
                "encoder_layers=1 decoder_layers=1 encoder_heads=1 decoder_heads=1 dropout=0 "
                "encoder_feed_forward=16 decoder_feed_forward=16 learning_rate=0.02 average=1 "
                "epochs=80 valid_every=80");
    assert_same_sound("quux --pronouncer guesser", "zed");
    assert_same_sound("zed --pronouncer guesser", "zed");
    SUCCEED("cp -r voice both && cp -r guesser both/pronouncer");
    assert_same_sound("quux -m both", "zed");
    assert_contains(with_status(2, run_shell(SPEAK "a --pronouncer judge")).err, "source=text");
}

TEST(a_letter_has_the_lexicons_sound_and_a_correction_in_vain_is_named)
{
    SUCCEED(
        "cp -r voice added && printf 'h TWO ONE\\nZed THREE\\na(2) TWO\\n' >>added/lexicon.tsv");
    assert_same_sound("H -m added", "zed");
    assert_contains(SUCCEED(SPEAK "-m added a >a.raw").err,
                    "added/lexicon.tsv:6: this word has an earlier");
}

TEST(a_manifest_fills_a_folder_and_goes_on_past_a_bad_row)
{
    scratch_text("rows.tsv", "id\ttext\n../up\tab\nempty\t\nlast\tc\n");
    Run run = with_status(1, run_shell(SPEAK "--manifest rows.tsv -o rows"));
    assert_contains(run.err, "rows.tsv:3: the text has nothing");
    assert_string_equal(files_in("rows"), ".._up.wav last.wav ");
    scratch_text("clash.tsv", "id\ttext\na/b\ta\na_b\tb\n");
    assert_contains(with_status(2, run_shell(SPEAK "--manifest clash.tsv -o rows")).err, "both");
}

TEST(nothing_that_is_read_or_was_there_is_lost)
{
    tones_file("own/one.wav", "ab c");
    scratch_text("own.tsv", "id\taudio\ttext\none\town/one.wav\te\n");
    assert_contains(with_status(2, run_shell(SPEAK "--manifest own.tsv -o own")).err, "overwrite");
    with_status(2, run_shell(SPEAK "a -f wav -o voice/lexicon.tsv"));
    with_status(2, run_shell(SPEAK "-i own.tsv -f wav -o own.tsv"));
    assert_string_equal(SUCCEED(SPEAK "--manifest own.tsv --resynthesize -o again && " ASR
                                      "transcribe -t 1 -m judge again/one.wav")
                            .out,
                        "ab c\n");
    SUCCEED(SPEAK "a -o own/one.wav && " SPEAK "a -o own/one.wav && " SPEAK
                  "b -o own/one.wav --force");
    assert_string_equal(files_in("own"), "one.wav one.wav.~1~ ");
    assert_contains(with_status(1, run_shell("ulimit -f 8; " SPEAK "abcde -o own/big.wav")).err,
                    "big.wav");
    assert_string_equal(files_in("own"), "one.wav one.wav.~1~ ");
}

TEST(a_damaged_voice_or_another_kind_of_model_is_refused)
{
    static const char *const edits[][2] = {
        {"s/\"format_version\": 1/\"format_version\": 2/", "newer"},
        {"s/\"width\": 16/\"width\": 24/", "shape"},
        {"s/\"taps\": 5/\"taps\": 4/", "odd"},
        {"s/<silence>/x/", "pauses"},
        {"s/\"frames_per_token\": [0-9.]*/\"frames_per_token\": 1e9/", "frames_per_token"},
    };
    SUCCEED("cp -r voice edited");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        Run run = run_shell(
            "sed '%s' voice/config.json >edited/config.json && " SPEAK "-m edited a", edits[i][0]);
        assert_contains(with_status(1, run).err, edits[i][1]);
    }
    assert_contains(with_status(1, run_shell(SPEAK "-m judge a")).err, "no voice");
    assert_contains(with_status(1, run_shell(ASR "info ./voice")).err, "asr speak");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_voice_is_understood_in_each_usual_format),
        cmocka_unit_test(every_listed_format_is_written),
        cmocka_unit_test(an_argument_a_file_and_a_pipe_sound_the_same),
        cmocka_unit_test(a_sentence_is_spoken_while_the_pipe_is_still_open),
        cmocka_unit_test(speed_changes_the_length_and_the_seed_the_samples),
        cmocka_unit_test(a_long_text_with_no_pause_is_spoken_whole),
        cmocka_unit_test(what_the_voice_never_saw_is_named_once),
        cmocka_unit_test(a_pronouncer_gives_the_phonemes_of_words_that_the_lexicon_lacks),
        cmocka_unit_test(a_letter_has_the_lexicons_sound_and_a_correction_in_vain_is_named),
        cmocka_unit_test(a_manifest_fills_a_folder_and_goes_on_past_a_bad_row),
        cmocka_unit_test(nothing_that_is_read_or_was_there_is_lost),
        cmocka_unit_test(a_damaged_voice_or_another_kind_of_model_is_refused),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
