/* asr finetune, on the random checkpoint. */
#include "tests/cli/tones_test.h"
#include "tests/cli/train_test.h"

#define FINETUNE ASR "finetune -m whisper --train train.tsv --valid valid.tsv -t 1 "
#define QUICK "epochs=2 valid_beam=1 learning_rate=0.02 batch_seconds=3 "

/* The detector would pass over tones, so the recordings are words. */
static int prepare(void **state)
{
    (void)state;
    link_models();
    scratch_text("train.tsv",
                 "id\taudio\ttext\ttranslation\n"
                 "1\t" SPEECH "cards/001.wav\tab\"\tc\n2\t" SPEECH "cards/002.wav\tab\"\tc\n"
                 "3\t" SPEECH "cards/003.wav\tab\"\tc\n4\t" SPEECH "cards/004.wav\tab\"\tc\n");
    SUCCEED("head -n 2 train.tsv >valid.tsv && cp " SPEECH "cards/001.wav one.wav");
    return 0;
}

TEST(a_new_language_is_learned_with_its_symbols_and_remembered)
{
    Run run = SUCCEED(FINETUNE QUICK "-l wo --out wolof epochs=30 valid_every=30");
    assert_contains(run.err, "Whisper does not know wo, so it borrows the token of");
    assert_contains(run.out, ", from 100.00");
    for (int i = 0; i < 2; i++) {
        json_t *result = parse_output(
            SUCCEED(ASR "transcribe -m wolof --no-vad -f json %s one.wav", i ? "-l wo" : ""));
        assert_string_equal(json_string_value(json_object_get(result, "language")), "wo");
        assert_contains(json_string_value(json_object_get(result, "text")), "ab\"");
        json_decref(result);
    }
    SUCCEED("sed '1s/translation/language/; 2,3s/c$/wo/; 4,5s/c$/de/' train.tsv >mixed.tsv && sed "
            "'2s/wo$/de/' mixed.tsv >other.tsv");
    const char *again = FINETUNE QUICK "-m wolof --out again epochs=1 --valid mixed.tsv --train";
    SUCCEED("%s mixed.tsv && " ASR "transcribe -m again -l wo one.wav", again);
    assert_contains(with_status(1, run_shell("%s other.tsv", again)).err, "other training data");
}

TEST(a_killed_run_resumes_to_the_same_bits_and_its_adapter_is_the_model)
{
    const char *command =
        FINETUNE QUICK "-l cs --lora --replay valid.tsv lora_rank=2 dropout=0.1 guide_weight=1 "
                       "scheduled_sampling=0.3 checkpoint_minutes=0 keep_worse=true";
    SUCCEED("%s --out whole", command);
    run_shell("%s --out killed & while [ ! -e killed/checkpoint.safetensors ] && kill -0 $!; do :; "
              "done; kill -9 $!; wait",
              command);
    SUCCEED("%s --out killed && cmp whole/model.safetensors killed/model.safetensors && diff -r "
            "whole/adapter killed/adapter",
            command);
    assert_contains(SUCCEED("%s --out killed", command).out, ", from ");
    assert_contains(with_status(1, run_shell("%s --freeze encoder --out killed", command)).err,
                    "--freeze=none, not encoder");
    assert_string_equal(
        before_model(
            SUCCEED(ASR "transcribe -m whole --no-vad --beam 1 --no-fallback -f json one.wav")),
        before_model(SUCCEED(
            ASR "transcribe -m whole/adapter --no-vad --beam 1 --no-fallback -f json one.wav")));

    SUCCEED("cp -r whole/adapter odd && sed -i 's/\"bias\"/\"alpha_pattern\": {\"fc[12]\": 1}, &/' "
            "odd/adapter_config.json");
    assert_contains(with_status(1, run_shell(ASR "info odd")).err,
                    "alpha_pattern must map plain names");
    SUCCEED("cp whole/adapter/*.json odd && sed -i '0,/fc1.lora_A/s//fc3.lora_A/' "
            "odd/adapter_model.safetensors");
    assert_contains(with_status(1, run_shell(ASR "info odd")).err,
                    "is not one of two LoRA factors");
}

TEST(chinese_keeps_its_script_and_is_scored_by_characters)
{
    SUCCEED("sed 's/ab\"/長/' train.tsv >chinese.tsv && head -n 2 chinese.tsv >held.tsv");
    Run run = SUCCEED(FINETUNE QUICK "-l zh-TW --train chinese.tsv --valid held.tsv --out taiwan "
                                     "epochs=30 valid_every=30");
    assert_contains(run.out, "with validation CER");
    assert_string_equal(SUCCEED(ASR "transcribe -m taiwan --no-vad one.wav").out, "長\n");
    assert_string_equal(SUCCEED(ASR "transcribe -m taiwan --no-vad -l zh-CN one.wav").out, "长\n");
}

TEST(an_example_shows_the_translation_and_its_mask)
{
    const char *table = SUCCEED(FINETUNE "-l de --task translate --show-example").out;
    assert_contains(table, "\t<|startoftranscript|>\t1\t<|de|>\n");
    assert_contains(table, "\t<|de|>\t0\t\n");
    assert_contains(table, "\t<|translate|>\t1\t<|0.");
    assert_contains(table, "\t' '\t1\t'c'\n");
}

TEST(a_model_from_scratch_learns_translations_that_have_no_transcript)
{
    SUCCEED("cut -f 1,2,4 train.tsv >spoken.tsv");
    SUCCEED(
        ASR
        "train tiny --task translate --train spoken.tsv --valid spoken.tsv --out own -t 1 "
        "width=16 encoder_layers=1 decoder_layers=1 batch_seconds=3 learning_rate=0.02 epochs=20");
    assert_string_equal(SUCCEED(ASR "transcribe -m own --task translate one.wav").out, "c\n");
}

TEST(what_cannot_work_is_refused_before_any_folder_is_made)
{
    SUCCEED("sed '3s/\\tc$/\\t/' train.tsv >lacking.tsv && sed \"4s/ab/$(printf %%0500d)/\" "
            "train.tsv >long.tsv");
    static const struct {
        int status;
        const char *words, *cause;
    } cases[] = {
        {2, "epoch=3", "did you mean epochs"},
        {2, "--freeze encodr", "did you mean encoder"},
        {2, "--freeze encoder,decoder", "nothing is left to train"},
        {2, "--lora-modules fc1", "needs --lora"},
        {2, "-l gernan", "did you mean german"},
        {2, "-m tones", "its family cannot be fine-tuned"},
        {2, "--short-context --replay valid.tsv", "takes no --replay"},
        {1, "--task translate --train lacking.tsv", "lacking.tsv:3: there is no translation"},
        {1, "--train long.tsv", "long.tsv:4: the text has 502 tokens, over the limit of 442"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(with_status(cases[i].status,
                                    run_shell(FINETUNE "-l cs --out refused %s", cases[i].words))
                            .err,
                        cases[i].cause);
        assert_false(path_exists(scratch_path("refused")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_language_is_learned_with_its_symbols_and_remembered),
        cmocka_unit_test(a_killed_run_resumes_to_the_same_bits_and_its_adapter_is_the_model),
        cmocka_unit_test(chinese_keeps_its_script_and_is_scored_by_characters),
        cmocka_unit_test(an_example_shows_the_translation_and_its_mask),
        cmocka_unit_test(a_model_from_scratch_learns_translations_that_have_no_transcript),
        cmocka_unit_test(what_cannot_work_is_refused_before_any_folder_is_made),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
