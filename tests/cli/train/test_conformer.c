/* A Conformer on a separable stem learns the language of tones, and decodes from its folder. */
#include "tests/cli/train_test.h"

#define CONFORMER TRAIN "stem=separable stem_channels=8 encoder_positions=relative average=1 "

static int prepare(void **state)
{
    (void)state;
    prepare_tones(120);
    write_tones("unseen", 20, 2, 3);
    SUCCEED(CONFORMER "--out first epochs=14 valid_every=14");
    return 0;
}

/* `end` is head for the first epoch's, or tail for the last one's. */
static double ctc_loss(const char *folder, const char *end)
{
    return strtod(SUCCEED("tail -n +2 %s/metrics.tsv | %s -n 1 | cut -f 7", folder, end).out, NULL);
}

TEST(its_loss_falls_and_it_transcribes_unseen_texts)
{
    assert_true(ctc_loss("first", "tail") < ctc_loss("first", "head") / 3);
    assert_near(wer_of("unseen", "-m first"), 0, 10);
    assert_near(wer_of("unseen", "-m first --decoder ctc --precision f32"), 0, 10);
    assert_contains(scratch_content("first/config.json"), "\"separable\"");
    assert_contains(scratch_content("first/config.json"), "\"relative\"");
}

TEST(every_head_can_take_over_its_encoder)
{
    static const char *const heads[] = {"decoder=transducer", "decoder=cmlm", "decoder=one-pass",
                                        "decoder=mask-ctc", "attention=chunk encoder_context=6"};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        Run run = SUCCEED("rm -rf next && " CONFORMER "--out next --init first epochs=3 "
                          "learning_rate=0.001 %s",
                          heads[i]);
        assert_null(strstr(run.err, "model.encoder"));
        assert_near(wer_of("unseen", "-m next --decoder ctc"), 0, 15);
        SUCCEED(ASR "transcribe -m next unseen-0.wav");
    }
}

TEST(a_run_from_another_start_is_told_apart)
{
    SUCCEED(CONFORMER "--out second --init first epochs=1");
    SUCCEED(CONFORMER "--out third --init second epochs=1");
    Run run = run_shell(CONFORMER "--out third --init first epochs=1");
    assert_int_not_equal(run.status, 0);
    assert_contains(run.err, "other initial weights");
}

TEST(what_cannot_work_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"encoder_chunk=4 encoder_context=8", "relative cannot go with encoder_chunk"},
        {"convolution_taps=0", "need convolution_taps"},
        {"decoder_positions=relative", "decoder_positions"},
        {"decoder=transducer norm=post", "norm"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = with_status(2, run_shell(CONFORMER "--out refused %s", cases[i][0]));
        assert_contains(run.err, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_loss_falls_and_it_transcribes_unseen_texts),
        cmocka_unit_test(every_head_can_take_over_its_encoder),
        cmocka_unit_test(a_run_from_another_start_is_told_apart),
        cmocka_unit_test(what_cannot_work_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
