/* Options and keys that cannot act. */
#include "tests/cli/tones_test.h"

static int prepare(void **state)
{
    (void)state;
    link_models();
    tones_file("a.wav", "ab");
    scratch_text("a.txt", "ab\n");
    return 0;
}

TEST(they_are_wrong_usage_before_any_model_is_opened)
{
    static const char *const cases[][2] = {
        {"transcribe a.wav --lm-weight 0.3", "lm-weight needs lm"},
        {"transcribe a.wav --word-bonus 0", "word-bonus needs lm"},
        {"transcribe a.wav --phrase-bonus 1.5", "phrase-bonus needs phrases"},
        {"transcribe a.wav --seed 1 --no-fallback", "needs a temperature"},
        {"transcribe a.wav --decoder attention --passes 2", "is for the cmlm and mask-ctc"},
        {"transcribe a.wav --decoder cmlm --mask-threshold 0.5", "is for the mask-ctc"},
        {"transcribe a.wav --decoder one-pass --length-scale 2", "is for the cmlm"},
        {"transcribe a.wav --decoder transducer --ctc-weight 0.3", "is for the joint"},
        {"transcribe a.wav --decoder ctc --beam 5", "has no search"},
        {"transcribe a.wav --decoder ctc --length-penalty 1", "attention decoder's search"},
        {"transcribe a.wav --decoder ctc --attention monotonic", "attention decoder's search"},
        {"transcribe a.wav --mixed-languages --no-vad", "pauses"},
        {"align a.wav a.txt --nbest 2", "is for transcribe"},
        {"align a.wav a.txt --lm-weight 1", "needs lm"},
        {"plot a.wav -o a.png --word-times", "is for transcribe"},
        {"serve --port 0 --phrase-bonus 2", "needs phrases"},
        {"stream --channel 2", "mono samples"},
        {"stream --end 5", "live text"},
        {"stream --word-times", "needs -f json"},
        {"stream --seed 2", "needs --temperature"},
        {"generate text -l en", "is for audio"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = with_status(2, run_shell(ASR "%s -m ./absent </dev/null", cases[i][0]));
        assert_contains(run.err, cases[i][1]);
    }
}

TEST(what_asks_for_what_happens_anyway_is_accepted)
{
    static const char *const cases[] = {
        "--decoder ctc --beam 1 --nbest 1 --ctc-weight 1 --attention free",
        "--decoder attention --ctc-weight 0", "--no-vad --no-fallback --full-context",
        "--temperature 0 --seed 3", "--phrases a.txt --phrase-bonus 1"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(SUCCEED(HEAR "a.wav %s", cases[i]).out, "ab\n");
    SUCCEED(ASR "transcribe -m whisper --beam 1 --seed 3 a.wav");
    /* A request may sample, so the server gets as far as its model. */
    assert_contains(run_shell(ASR "serve --port 0 -m ./absent --seed 1 --no-fallback").err,
                    "absent");
}

TEST(a_training_key_names_what_it_needs)
{
    static const char *const cases[][2] = {
        {"train tiny chunk_width=4", "chunk_width has no effect without attention=chunk"},
        {"train tiny epochs=3 updates=100", "without epochs=0"},
        {"train tiny decoder=transducer decoder_layers=3", "other than transducer"},
        {"train tiny guide=none guide_weight=2", "without guide=diagonal or ctc"},
        {"train tiny row_length=40", "without decoder=one-pass"},
        {"train text speed=0.1", "without source=audio"},
        {"train tiny batch_characters=100", "without source=text"},
        {"train mine.ini", "mine.ini:2: location_taps has no effect"},
        {"finetune -m base lora_rank=8", "without --lora"},
        {"finetune replay_share=1", "without --replay"},
    };
    scratch_text("mine.ini", "seed = 2\nlocation_taps = 5\nguide_weight = 2\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(with_status(2, run_shell(ASR "%s --show-config", cases[i][0])).err,
                        cases[i][1]);
    SUCCEED(ASR "train mine.ini attention=location guide=none --show-config");
    SUCCEED(ASR "train text speed=0 --show-config && " ASR
                "finetune --lora lora_rank=8 --show-config");
    SUCCEED(ASR "train small decoder=transducer guide=none --show-config >all.ini && " ASR
                "train all.ini --show-config | cmp - all.ini");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_wrong_usage_before_any_model_is_opened),
        cmocka_unit_test(what_asks_for_what_happens_anyway_is_accepted),
        cmocka_unit_test(a_training_key_names_what_it_needs),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
