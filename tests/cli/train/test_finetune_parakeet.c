/* asr finetune, on the random Parakeets. */
#include "tests/cli/tones_test.h"

#define FINETUNE ASR "finetune --train train.tsv --valid train.tsv -t 1 "
#define LEARN "--freeze none learning_rate=0.02 batch_seconds=3 epochs=80 valid_every=80 "
#define HEARD ASR "transcribe -t 1 --no-vad " SPEECH "cards/002.wav -m "

static int prepare(void **state)
{
    (void)state;
    link_models();
    SUCCEED("for kind in tdt rnnt ctc; do cp -r \"$(realpath whisper)/../parakeet-$kind\" $kind; "
            "done");
    scratch_text("tdt/tokenizer_config.json",
                 "{\"model_max_length\": 1000000000000000019884624838656}");
    scratch_text("train.tsv", "id\taudio\ttext\n1\t" SPEECH "cards/001.wav\tthe fox\n"
                              "2\t" SPEECH "cards/002.wav\tit's a lazy dog\n");
    return 0;
}

TEST(each_kind_learns_its_texts)
{
    static const char *const kinds[] = {"tdt", "rnnt", "ctc"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Run run = SUCCEED(FINETUNE LEARN "-m %s --out %s-tuned", kinds[i], kinds[i]);
        assert_contains(run.err, "80 epochs should take about");
        assert_contains(run.out, "epoch 80, with validation WER 0.00, from ");
        assert_string_equal(SUCCEED(HEARD "%s-tuned", kinds[i]).out, "it's a lazy dog\n");
    }
}

/* The resumed run has none of the frozen blocks' states that the whole one has kept. */
TEST(an_interrupted_run_says_so_and_resumes_to_the_same_bits_or_with_corrections)
{
    const char *command = FINETUNE "-m tdt --lora layers=1 dropout=0.1 batch_seconds=1 epochs=12 "
                                   "keep_worse=true learning_rate=0.001";
    SUCCEED("%s --out whole", command);
    /* A folder in the way of the report ends the run once its first epoch's model is written. */
    with_status(1,
                run_shell("mkdir -p stopped/report.html && cp whole/run.json stopped && %s --out "
                          "stopped",
                          command));
    assert_contains(SUCCEED(HEARD "stopped").err, "stopped: its training has not finished");
    SUCCEED("rmdir stopped/report.html && cp -r stopped corrected && sed s/fox/box/ train.tsv "
            ">fixed.tsv");
    run_shell("%s --out killed & while [ ! -e killed/checkpoint.safetensors ] && kill -0 $!; do :; "
              "done; kill -9 $!; wait",
              command);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "killed" : "stopped";
        SUCCEED("%s --out %s && cmp whole/model.safetensors %s/model.safetensors", command, name,
                name);
        assert_null(strstr(SUCCEED(HEARD "%s", name).err, "not finished"));
    }
    assert_string_equal(SUCCEED(HEARD "whole").out, SUCCEED(HEARD "whole/adapter").out);

    assert_contains(with_status(1, run_shell("%s --train fixed.tsv --out corrected", command)).err,
                    "add --accept-changes");
    SUCCEED("%s --train fixed.tsv --out corrected --accept-changes", command);
    assert_contains(
        with_status(1, run_shell("%s --train fixed.tsv --out whole --accept-changes", command)).err,
        "holds a finished run");
}

TEST(the_same_rows_are_held_out_after_others_are_removed)
{
    const char *command = ASR "finetune -t 1 -m ctc --train many.tsv --out fewer epochs=1";
    SUCCEED("(echo id audio text; for i in $(seq 12); do echo $i " SPEECH
            "cards/00$((i %% 4 + 1)).wav fox; done) | tr ' ' '\\t' >many.tsv");
    with_status(
        1, run_shell("%s --out all && mkdir -p fewer/report.html && cp all/run.json fewer && %s",
                     command, command));
    SUCCEED("rmdir fewer/report.html && cp fewer/held-out.txt held && awk 'NR == FNR { held[$1]; "
            "next } FNR == 1 || $1 in held || ++others > 4' held many.tsv >left.tsv");
    SUCCEED("%s --train left.tsv --accept-changes && cmp held fewer/held-out.txt", command);
    with_status(1,
                run_shell("%s --train left.tsv --out anew && cmp held anew/held-out.txt", command));
}

TEST(the_original_is_kept_if_no_epoch_does_as_well)
{
    SUCCEED("{ head -n 1 train.tsv; for n in 1 2 3 4 5; do sed \"1d; s/^/$n/\" train.tsv; done; } "
            ">ten.tsv && sed 's/the fox/over/; s/it.s a lazy dog/over/' train.tsv >wrong.tsv");
    for (int lora = 0; lora < 2; lora++) {
        const char *command =
            FINETUNE LEARN "-m ctc-tuned epochs=10 --train wrong.tsv --valid ten.tsv --out";
        for (int again = 0; again < 2; again++) {
            Run run = SUCCEED("%s kept%d %s", command, lora, lora ? "--lora" : "");
            assert_contains(run.out, "the original, with validation WER 0.00; the best");
            assert_contains(run.out, "with a 95% interval from +");
        }
        SUCCEED("cmp ctc-tuned/model.safetensors kept%d/model.safetensors", lora);
    }
    assert_contains(scratch_content("kept0/report.html"), "<title>epoch 0: 0</title>");
}

TEST(missing_characters_are_named_and_respelled)
{
    SUCCEED("sed 's/the fox/The Föx 7/; s/it.s a lazy dog/it’s a “lazy” dog/' train.tsv >odd.tsv");
    Run run = SUCCEED(FINETUNE LEARN "-m ctc --train odd.tsv --out respelled");
    assert_contains(run.err, "odd.tsv:2: the model cannot write 'ö' (U+00F6, 1 in all), so it is "
                             "learned as 'o'");
    assert_contains(run.err, "'7' (U+0037, 1 in all), so it is left out; write numbers in words");
    assert_contains(run.err, "lacks 2 of its capitals");
    SUCCEED("cmp ctc-tuned/model.safetensors respelled/model.safetensors");
}

TEST(a_new_language_is_listed_in_the_model_and_in_its_adapter)
{
    SUCCEED("cp -r tdt listed && sed -i '0,/{/s||{\"languages\": [\"de\"], |' listed/config.json");
    with_status(2, run_shell(HEARD "listed -l no"));
    SUCCEED(FINETUNE "-m listed --lora -l no epochs=1 --out taught");
    SUCCEED(HEARD "taught -l no && " HEARD "taught/adapter -l no && " HEARD "taught -l de");
}

TEST(lora_is_the_default_unless_layers_are_chosen)
{
    SUCCEED(FINETUNE "-m ctc epochs=1 --out unasked && test -d unasked/adapter");
    SUCCEED(FINETUNE "-m ctc epochs=1 layers=1 --out whole-block && test ! -e whole-block/adapter");
}

TEST(a_budget_shortens_the_run_and_its_plan_is_kept)
{
    const char *command = FINETUNE "-m ctc minutes=0.000001 batch_seconds=1 --out brief";
    assert_contains(SUCCEED("%s", command).err, "1 epoch of 0.1% of the data should take");
    assert_contains(SUCCEED("%s", command).err, "already complete");
    assert_string_equal(SUCCEED("cut -f 2 brief/metrics.tsv").out, "updates\n1\n");
}

TEST(what_cannot_work_is_refused_before_any_folder_is_made)
{
    SUCCEED("sed 's/the fox/今日は/' train.tsv >foreign.tsv");
    static const struct {
        int status;
        const char *words, *cause;
    } cases[] = {
        {2, "prompt_share=0.5", "prompt_share has no effect with Parakeet"},
        {2, "--short-context", "--short-context has no effect with Parakeet"},
        {2, "--task translate", "cannot learn to translate"},
        {2, "--lora --lora-modules fc1", "there is no 'fc1'"},
        {2, "layers=3", "has only 2"},
        {2, "minutes=5 epochs=2", "minutes chooses epochs"},
        {2, "lora_rank=8", "no effect without --lora"},
        {2, "--out ./tdt/", "holds the model that is to be adapted"},
        {1, "--train foreign.tsv", "cannot write 21% of the letters"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = run_shell(FINETUNE "-m tdt --out refused %s", cases[i].words);
        assert_contains(with_status(cases[i].status, run).err, cases[i].cause);
        assert_false(path_exists(scratch_path("refused")));
    }
}

TEST(auto_takes_the_keys_of_the_adapters_that_it_trains)
{
    assert_contains(SUCCEED(ASR "finetune -m auto lora_rank=8 --show-config").out, "lora_rank = 8");
    with_status(2, run_shell(ASR "finetune -m auto lora_rank=8 --freeze decoder --show-config"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_learns_its_texts),
        cmocka_unit_test(
            an_interrupted_run_says_so_and_resumes_to_the_same_bits_or_with_corrections),
        cmocka_unit_test(the_same_rows_are_held_out_after_others_are_removed),
        cmocka_unit_test(the_original_is_kept_if_no_epoch_does_as_well),
        cmocka_unit_test(missing_characters_are_named_and_respelled),
        cmocka_unit_test(a_new_language_is_listed_in_the_model_and_in_its_adapter),
        cmocka_unit_test(lora_is_the_default_unless_layers_are_chosen),
        cmocka_unit_test(a_budget_shortens_the_run_and_its_plan_is_kept),
        cmocka_unit_test(auto_takes_the_keys_of_the_adapters_that_it_trains),
        cmocka_unit_test(what_cannot_work_is_refused_before_any_folder_is_made),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
