/* Each method learns the language of tones from one warm start, and decodes from its saved folder.
 */
#include "tests/cli/train_test.h"

#define DEEP "encoder_layers=2 average=1 valid_every=100 "
#define GO_ON TRAIN DEEP "--init plain "
#define AT_ONCE GO_ON "join=0 dropout=0 epochs=40 "
#define HEAR_UNSEEN ASR "transcribe -t 1 --manifest unseen.tsv "

static int prepare(void **state)
{
    (void)state;
    prepare_tones(120);
    write_tones("unseen", 20, 2, 3);
    SUCCEED(TRAIN DEEP "--out plain epochs=20");
    return 0;
}

static const char *refusal(const char *words)
{
    return with_status(2, run_shell(ASR "%s unseen-0.wav", words)).err;
}

/* With no CTC head to ask, a model times its words by itself. */
static void assert_own_word_times(const char *model)
{
    tones_file("timed.wav", "ab   cd");
    SUCCEED(
        "rm -rf bare && cp -r %s bare && sed -i 's/\"ctc\": true/\"ctc\": false/' bare/config.json",
        model);
    char *rest = NULL;
    const char *starts = SUCCEED(ASR "transcribe -m bare -f ctm timed.wav | cut -d ' ' -f 3").out;
    assert_near(strtod(starts, &rest), TONE_SECONDS, 2 * TONE_SECONDS);
    assert_near(strtod(rest, NULL), 6 * TONE_SECONDS, 2.5 * TONE_SECONDS);
}

TEST(views_start_as_nothing_and_come_to_matter)
{
    SUCCEED(GO_ON "--out views views=consistent epochs=6");
    assert_near(wer_of("unseen", "-m views"), 0, 10);
    const char *with = SUCCEED(ASR "transcribe -m views -f json unseen-0.wav").out;
    SUCCEED("sed -i 's/\"consistent\"/\"none\"/' views/config.json");
    assert_string_not_equal(SUCCEED(ASR "transcribe -m views -f json unseen-0.wav").out, with);
}

TEST(a_transducer_learns_and_refuses_what_only_attention_can_do)
{
    SUCCEED(GO_ON "--out transducer decoder=transducer epochs=16");
    assert_near(wer_of("unseen", "-m transducer"), 0, 10);
    assert_near(wer_of("unseen", "-m transducer --beam 1 --precision f32"), 0, 15);
    assert_contains(SUCCEED(ASR "transcribe -m transducer --nbest 2 -f json unseen-0.wav").out,
                    "alternatives");
    assert_own_word_times("transducer");
    assert_contains(refusal("transcribe -m transducer --decoder joint"), "it has transducer, ctc");
    assert_contains(refusal("transcribe -m transducer --phrases small.ini"), "steers a search");
    assert_contains(refusal("plot -m transducer -o x.png"), "this model has none");
    assert_contains(refusal("transcribe -m plain --decoder cmlm"), "it has attention, ctc, joint");
}

TEST(mask_ctc_redoes_only_what_ctc_doubts)
{
    SUCCEED(AT_ONCE "--out masked decoder=mask-ctc");
    assert_near(wer_of("unseen", "-m masked"), 0, 10);
    assert_string_equal(SUCCEED(HEAR_UNSEEN "-m masked --mask-threshold 0").out,
                        SUCCEED(HEAR_UNSEEN "-m masked --decoder ctc").out);
    assert_near(wer_of("unseen", "-m masked --mask-threshold 1"), 0, 35);
}

TEST(mask_predict_writes_as_many_tokens_as_it_predicts)
{
    SUCCEED(AT_ONCE "--out cmlm decoder=cmlm");
    assert_near(wer_of("unseen", "-m cmlm"), 0, 35);
    assert_own_word_times("cmlm");
    double plain = (double)strlen(SUCCEED(HEAR_UNSEEN "-m cmlm --beam 1 | cut -f 2").out);
    assert_near(
        (double)strlen(SUCCEED(HEAR_UNSEEN "-m cmlm --beam 1 --length-scale 2 | cut -f 2").out) /
            plain,
        2, 0.3);
    tones_file("short.wav", "a");
    assert_string_equal(
        SUCCEED(ASR "transcribe -m cmlm --beam 1 --length-scale 0.1 short.wav | tr -d '\\n'").out,
        "");
}

TEST(one_pass_fits_its_row_to_the_texts_and_halves_a_window_that_overflows_it)
{
    SUCCEED(AT_ONCE "--out once decoder=one-pass window_seconds=10");
    long longest = strtol(SUCCEED("cut -f 3 train.tsv valid.tsv | wc -L").out, NULL, 10) + 1;
    assert_int_equal(strtol(SUCCEED("grep row_length once/config.json | tr -dc 0-9").out, NULL, 10),
                     longest * 5 / 4 + 1);
    assert_near(wer_of("unseen", "-m once"), 0, 35);
    tones_file("full.wav", "abc de ab cde ba dc ea bcd ae cab");
    assert_true(strlen(SUCCEED(ASR "transcribe -m once full.wav").out) > 24);
    assert_contains(
        with_status(2, run_shell(GO_ON "--out small decoder=one-pass row_length=4")).err,
        "raise it");
}

TEST(audio_whose_text_does_not_fit_is_heard_in_parts)
{
    tones_file("many.wav", "abc  de  ab  cd");
    static const char *const models[] = {"plain", "cmlm"};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        SUCCEED("rm -rf brief && cp -r %s brief && sed -i 's/\"decoder_positions\": [0-9]*/"
                "\"decoder_positions\": 9/' brief/config.json",
                models[i]);
        assert_true(strlen(SUCCEED(ASR "transcribe -m brief many.wav | tr -dc a-e").out) >= 8);
    }
}

static double logprob_with(const char *phrases)
{
    scratch_text("phrases.txt", phrases);
    json_t *result = json_loads(SUCCEED(ASR "transcribe -m copier --decoder attention --phrases "
                                            "phrases.txt --phrase-bonus 0 -f json said.wav")
                                    .out,
                                0, NULL);
    double logprob = NAN;
    json_unpack(result, "{s[{sF}]}", "segments", "avg_logprob", &logprob);
    json_decref(result);
    return logprob;
}

TEST(a_pointer_makes_a_listed_phrase_likelier)
{
    SUCCEED(GO_ON "--out copier copy=true copy_distractors=2 epochs=12");
    assert_near(wer_of("unseen", "-m copier"), 0, 10);
    tones_file("said.wav", "abc de ab");
    assert_true(logprob_with("abc de ab\n") > logprob_with("eee\n") + 0.01);
}

/* The scores of the alternatives include the bonus. */
static const char *ranked_by(const char *options)
{
    return SUCCEED(ASR "transcribe --hotwords 'abc de' --nbest 3 -f json %s said.wav", options).out;
}

TEST(a_pointer_gets_no_bonus_on_top_and_characters_get_a_small_one)
{
    SUCCEED("cp -r copier blunt && sed -i 's/\"copy\": true/\"copy\": false/' blunt/config.json");
    static const char *const cases[][2] = {
        {"-m copier", "0"}, {"-m copier --decoder attention", "0"}, {"-m blunt", "0.6"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char same[80], usual[80];
        snprintf(same, sizeof same, "%s --phrase-bonus %s", cases[i][0], cases[i][1]);
        snprintf(usual, sizeof usual, "%s --phrase-bonus 1.5", cases[i][0]);
        const char *by_default = ranked_by(cases[i][0]);
        assert_string_equal(by_default, ranked_by(same));
        assert_string_not_equal(by_default, ranked_by(usual));
    }
}

TEST(the_diagonal_guide_fades_unless_it_is_kept)
{
    static const char *const cases[][3] = {{"fading", "0.5", "3 1 0 0 "},
                                           {"kept", "0", "4 4 4 4 "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SUCCEED(TRAIN "--out %s epochs=4 ctc_weight=0 guide=diagonal guide_weight=2 "
                      "guide_diagonal_weight=0.5 guide_diagonal_fade=%s",
                cases[i][0], cases[i][1]);
        /* Its mean weight in each epoch, in quarters: the rest of the loss over its penalty. */
        Run run =
            SUCCEED("awk 'NR > 1 { printf \"%%d \", 4 * ($5 - $6) / $8 + 0.5 }' %s/metrics.tsv",
                    cases[i][0]);
        assert_string_equal(run.out, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_start_as_nothing_and_come_to_matter),
        cmocka_unit_test(a_transducer_learns_and_refuses_what_only_attention_can_do),

        cmocka_unit_test(mask_ctc_redoes_only_what_ctc_doubts),
        cmocka_unit_test(mask_predict_writes_as_many_tokens_as_it_predicts),
        cmocka_unit_test(one_pass_fits_its_row_to_the_texts_and_halves_a_window_that_overflows_it),
        cmocka_unit_test(audio_whose_text_does_not_fit_is_heard_in_parts),
        cmocka_unit_test(a_pointer_makes_a_listed_phrase_likelier),
        cmocka_unit_test(a_pointer_gets_no_bonus_on_top_and_characters_get_a_small_one),
        cmocka_unit_test(the_diagonal_guide_fades_unless_it_is_kept),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
