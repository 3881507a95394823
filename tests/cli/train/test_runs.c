/* A run's folder: resuming, refusing, and what is written there. */
#include "tests/cli/train_test.h"

#define KEYS "epochs=6 valid_every=2 scheduled_sampling=0.5 speed=0.1 time_masks_per_second=1 "
#define FINISHED_FILES                                                                             \
    "checkpoint.safetensors config.json metrics.tsv model.safetensors report.html run.json "       \
    "tokenizer.json train.ini "

#define ZERO_SOME(name)                                                                            \
    "dd if=/dev/zero of=" name ".safetensors bs=1 seek=40000 count=64 conv=notrunc"

static int prepare(void **state)
{
    (void)state;
    prepare_tones(24);
    SUCCEED(TRAIN KEYS "--out whole");
    return 0;
}

/* Signals a run as soon as it has written a checkpoint other than the one that it found. */
static int stop_after_a_checkpoint(const char *folder, const char *signal)
{
    return run_shell("c=%s/checkpoint.safetensors; id() { stat -c '%%i %%y' $c 2>&1; }; was=$(id); "
                     "{ " TRAIN KEYS "checkpoint_minutes=0 --out %s & } && "
                     "while [ \"$(id)\" = \"$was\" ] && kill -0 $!; do :; done; "
                     "kill -%s $!; wait $!",
                     folder, folder, signal)
        .status;
}

TEST(stopped_in_any_way_a_run_resumes_to_the_same_bits)
{
    static const char *const signals[] = {"KILL", "INT", "KILL", "TERM"};
    int stopped = 0;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        int status = stop_after_a_checkpoint("stopped", signals[i]);
        assert_true(status == 0 || status == (i % 2 ? 130 : 137));
        stopped += status != 0;
        if (!status) break;
    }
    assert_true(stopped > 0);
    SUCCEED(TRAIN KEYS
            "--out stopped -t 2 && cmp whole/model.safetensors stopped/model.safetensors");
    assert_string_equal(SUCCEED("cut -f 1,2,4- stopped/metrics.tsv").out,
                        SUCCEED("cut -f 1,2,4- whole/metrics.tsv").out);
    assert_string_equal(files_in("stopped"), FINISHED_FILES);
}

TEST(a_finished_run_is_left_alone_and_so_is_another_run)
{
    SUCCEED("cp -r whole before && head -n 20 train.tsv >fewer.tsv");
    assert_contains(SUCCEED(TRAIN KEYS "--out whole").err, "already complete");
    assert_contains(
        SUCCEED(ASR "train whole/train.ini --train train.tsv --valid valid.tsv -o whole").err,
        "already complete");
    assert_contains(with_status(1, run_shell(TRAIN KEYS "seed=9 --out whole")).err,
                    "seed=1, not 9");
    assert_contains(with_status(1, run_shell(TRAIN KEYS "--train fewer.tsv --out whole")).err,
                    "other training data");
    assert_contains(with_status(1, run_shell("flock whole " TRAIN KEYS "--out whole")).err,
                    "in progress");
    SUCCEED("rm whole/model.safetensors && " TRAIN KEYS "--out whole");
    SUCCEED("diff -r before whole && mkdir theirs && echo {} >theirs/config.json");
    assert_contains(with_status(1, run_shell(TRAIN "--out theirs")).err, "already holds a model");
    assert_string_equal(files_in("theirs"), "config.json ");
}

TEST(bad_rows_of_both_manifests_come_before_any_folder_and_can_be_skipped)
{
    SUCCEED("sed -e '3s/train-1.wav/gone.wav/' -e '5s/\\t[a-e ]*$/\\t/' -e '7s/^train-5/train-0/' "
            "train.tsv >bad.tsv && sed '4s/valid-2.wav/small.ini/' valid.tsv >worse.tsv");
    Run run = with_status(1, run_shell(TRAIN "--train bad.tsv --valid worse.tsv --out bad"));
    static const char *const places[] = {"bad.tsv:3:", "bad.tsv:5:", "bad.tsv:7:", "worse.tsv:4:"};
    for (size_t i = 0; i < COUNT_OF(places); i++) assert_contains(run.err, places[i]);
    assert_false(path_exists(scratch_path("bad")));
    run = SUCCEED(TRAIN "--train bad.tsv --skip-bad-rows --out bad epochs=1");
    assert_contains(run.err, "bad.tsv:5:");
    assert_contains(run.err, "training on 21 utterances");
}

TEST(a_run_that_diverges_stops_and_stores_nothing_that_is_not_finite)
{
    /* Finite, but large enough to overflow in the first layers. */
    SUCCEED("cp -r whole huge && f=huge/model.safetensors && head -c 20000 /dev/zero | tr '\\0' "
            "'\\176' "
            "| dd of=$f conv=notrunc bs=1 seek=$((8 + $(od -An -N8 -tu8 $f))) 2>/dev/null && "
            "sed -i '1s/xxh3/none/' $f");
    Run run = with_status(1, run_shell(TRAIN "--init huge --out diverged checkpoint_minutes=0"));
    assert_contains(run.err, "finite");
    assert_string_equal(files_in("diverged"),
                        "config.json metrics.tsv run.json tokenizer.json train.ini ");
    SUCCEED(TRAIN "--out diverged epochs=1");
}

TEST(init_takes_what_matches_and_lists_the_rest)
{
    SUCCEED(
        TRAIN
        "--init whole --out same epochs=1 learning_rate=0 && "
        "cmp whole/model.safetensors same/model.safetensors && "
        "sed '2,$s/e\\([a-e ]*\\)$/z\\1/;2,$s/e\\([a-z ]*\\)$/z\\1/;2,$s/e\\([a-z ]*\\)$/z\\1/' "
        "train.tsv >other.tsv");
    Run run = SUCCEED(TRAIN "--init whole --train other.tsv --out grown epochs=1 decoder_layers=2 "
                            "encoder_feed_forward=8");
    assert_contains(run.err, "encoder.layers.0.fc1.weight starts at random: its shape differs");
    assert_contains(run.err, "decoder.layers.1.fc1.bias starts at random: it has no such tensor");
    assert_contains(run.err, "ctc_proj.bias starts at random: its vocabulary differs");
    assert_null(strstr(run.err, "conv1"));
    run = with_status(1, run_shell(TRAIN "--init grown --out same epochs=1 learning_rate=0"));
    assert_contains(run.err, "other initial weights");
    assert_contains(with_status(1, run_shell(TRAIN "--init ./absent --out never")).err, "absent");
    assert_false(path_exists(scratch_path("never")));
}

TEST(patience_stops_a_run_that_no_longer_gains_and_rows_are_held_out_if_need_be)
{
    Run run = SUCCEED(ASR "train small.ini --train train.tsv --out idle learning_rate=0 epochs=50 "
                          "valid_every=1 patience=2");
    assert_contains(run.err, "held out");
    assert_string_equal(SUCCEED("cut -f 1 idle/metrics.tsv").out, "epoch\n1\n2\n3\n");
}

TEST(the_report_is_one_page_in_which_text_stays_text)
{
    SUCCEED("sed '2s/^valid-0/<script>\\&/;2s/$/ <b>/' valid.tsv >marked.tsv && " TRAIN
            "--valid marked.tsv --out '<i>' epochs=2");
    const char *page = scratch_content("<i>/report.html");
    assert_contains(page, "&#60;script&#62;&#38;");
    assert_contains(page, "src='data:image/png;base64,");
    assert_contains(page, "<polyline");
    assert_true(!strstr(page, "<script") && !strstr(page, "<i>") && !strstr(page, "http"));
}

/* The fixture stands for the unfinished runs that users keep, so it must never be made again. */
TEST(a_run_of_format_version_1_resumes)
{
    char *fixture = realpath("tests/fixtures/run-v1", NULL);
    Run run = SUCCEED("cp -r '%s' old && " ASR
                      "train old/train.ini --train train.tsv --valid valid.tsv --out old",
                      fixture);
    free(fixture);
    assert_contains(run.err, "resuming at");
    assert_null(strstr(run.err, "epoch 1/"));
    assert_string_equal(files_in("old"), FINISHED_FILES);
    SUCCEED("truncate -s 999 old/checkpoint.safetensors");
    run = with_status(
        1, run_shell(ASR "train old/train.ini --train train.tsv --valid valid.tsv -o old"));
    assert_contains(run.err, "old/checkpoint.safetensors: ");
}

TEST(wrong_keys_and_values_are_usage_errors_that_say_where)
{
    static const char *const cases[][2] = {
        {"tinny", "did you mean tiny?"},
        {"tiny epoch=3", "did you mean epochs?"},
        {"tiny epochs", "expected KEY=VALUE"},
        {"tiny dropout=0,1", "dropout"},
        {"tiny encoder_heads=7", "must divide width"},
        {"tiny ctc_weight=0", "guide=ctc needs a CTC head"},
        {"tiny attention=hard stop_heads=3", "must divide decoder_heads"},
        {"twice.ini", "twice.ini:3: seed is already set on line 1"},
        {"loose.ini", "loose.ini:2: expected KEY = VALUE"},
    };
    scratch_text("twice.ini", "seed = 1\n[more]\nseed = 2\n");
    scratch_text("loose.ini", "seed = 1\nepochs 3\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = with_status(2, run_shell(ASR "train --show-config %s", cases[i][0]));
        assert_contains(run.err, cases[i][1]);
    }
    with_status(2, run_shell(ASR "train tiny --train train.tsv"));
}

TEST(a_config_builds_on_its_preset_however_it_was_saved)
{
    scratch_text("saved.ini",
                 "\xef\xbb\xbf; mine\r\npreset = small\r\n\r\n[a]\r\n  seed=7 # lucky\r\n");
    assert_string_equal(SUCCEED(ASR "train --show-config saved.ini").out,
                        SUCCEED(ASR "train --show-config small seed=7").out);
    scratch_text("typed.ini", "Preset = \"small\"\nseed =\u00a07\n");
    assert_string_equal(SUCCEED("iconv -f UTF-8 -t UTF-16 typed.ini >wide.ini && " ASR
                                "train --show-config wide.ini")
                            .out,
                        SUCCEED(ASR "train --show-config small seed=7").out);
    assert_contains(SUCCEED(ASR "train --show-config librispeech-100").out, "encoder_layers = 18");
}

TEST(damaged_weights_are_refused_wherever_they_are_read_back)
{
    assert_int_equal(stop_after_a_checkpoint("harmed", "INT"), 130);
    SUCCEED("cp -r whole model && " ZERO_SOME("harmed/checkpoint"));
    assert_contains(with_status(1, run_shell(TRAIN KEYS "--out harmed")).err,
                    "checkpoint.safetensors: damaged");
    SUCCEED("cp -r whole told && sed -i 's/seconds\\\\\":[0-9]/seconds\\\\\":9/; "
            "s/batch\\\\\":0/batch\\\\\":1/' told/checkpoint.safetensors");
    assert_contains(with_status(1, run_shell(TRAIN KEYS "--out told")).err, "damaged");
    with_status(
        130,
        run_shell(TRAIN "epochs=20 average=20 --out mean & while [ ! -e mean/epoch-2.safetensors ] "
                        "&& kill -0 $!; do :; done; kill -TERM $!; wait $!"));
    SUCCEED(ZERO_SOME("mean/epoch-1"));
    assert_contains(with_status(1, run_shell(TRAIN "epochs=20 average=20 --out mean")).err,
                    "epoch-1.safetensors: damaged");
    SUCCEED(ZERO_SOME("model/model"));
    assert_contains(with_status(1, run_shell(ASR "transcribe -m model valid-0.wav")).err,
                    "model.safetensors: damaged");
    assert_contains(with_status(1, run_shell(TRAIN KEYS "--init model --out warm")).err,
                    "model.safetensors: damaged");
}

TEST(no_file_of_the_users_is_replaced)
{
    static const char *const names[] = {"run.json", "train.ini", "vocab.json", "adapter"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SUCCEED("mkdir own%zu && echo '{\"mine\": 1}' >own%zu/%s", i, i, names[i]);
        assert_contains(with_status(1, run_shell(TRAIN "--out own%zu", i)).err, names[i]);
        assert_string_equal(SUCCEED("cat own%zu/*", i).out, "{\"mine\": 1}\n");
    }
    SUCCEED("cp -r whole slim && rm slim/checkpoint.safetensors");
    assert_contains(with_status(1, run_shell(TRAIN KEYS "--out slim")).err, "a finished model");

    assert_int_equal(stop_after_a_checkpoint("noted", "INT"), 130);
    SUCCEED("echo '# mine' >>noted/train.ini && " TRAIN KEYS "--out noted");
    assert_contains(scratch_content("noted/train.ini"), "# mine");
    SUCCEED("rm noted/*.safetensors && " TRAIN "epochs=1 --out noted");
    assert_contains(scratch_content("noted/train.ini.~1~"), "# mine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stopped_in_any_way_a_run_resumes_to_the_same_bits),
        cmocka_unit_test(a_finished_run_is_left_alone_and_so_is_another_run),
        cmocka_unit_test(bad_rows_of_both_manifests_come_before_any_folder_and_can_be_skipped),
        cmocka_unit_test(a_run_that_diverges_stops_and_stores_nothing_that_is_not_finite),
        cmocka_unit_test(init_takes_what_matches_and_lists_the_rest),
        cmocka_unit_test(
            patience_stops_a_run_that_no_longer_gains_and_rows_are_held_out_if_need_be),
        cmocka_unit_test(the_report_is_one_page_in_which_text_stays_text),
        cmocka_unit_test(a_run_of_format_version_1_resumes),
        cmocka_unit_test(wrong_keys_and_values_are_usage_errors_that_say_where),
        cmocka_unit_test(a_config_builds_on_its_preset_however_it_was_saved),
        cmocka_unit_test(damaged_weights_are_refused_wherever_they_are_read_back),
        cmocka_unit_test(no_file_of_the_users_is_replaced),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
