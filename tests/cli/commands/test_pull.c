/* The commands against the stand-in hub, which holds the random Whisper and an adapter of it. */
#include "tests/cli/command_test.h"

#include "tests/support/fake_hub.h"

#define SNAPSHOT "hub/models--a--whole/snapshots/" FAKE_COMMIT
#define OFFLINE "HF_HUB_OFFLINE=1 "
#define HEAR ASR "transcribe --beam 1 --no-fallback --no-vad -t 1 -f json one.wav "
#define TUNE ASR "finetune --train one.tsv --valid one.tsv -l en -t 1 epochs=1 "

static void publish_adapter(const char *repository, const char *base, const char *revision)
{
    SUCCEED("sed 's|tests/fixtures/whisper-random|%s|; s|\"revision\": null|\"revision\": %s|' "
            "lora/adapter_config.json >edited",
            base, revision);
    fake_hub_publish(repository, "adapter_config.json", scratch_path("edited"));
    fake_hub_publish(repository, "adapter_model.safetensors",
                     scratch_path("lora/adapter_model.safetensors"));
}

static int publish(void **state)
{
    static const char *const files[] = {"config.json", "generation_config.json", "tokenizer.json",
                                        "model.safetensors"};
    prepare_scratch(state);
    SUCCEED("cp -r \"$(realpath model)/../whisper-lora\" lora");
    scratch_text("one.tsv", "audio\ttext\none.wav\tten of clubs\n");
    setenv("HF_ENDPOINT", fake_hub_start(), 1);
    setenv("HF_HUB_CACHE", scratch_path("hub"), 1);
    setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
    setenv("no_proxy", "*", 1);
    unsetenv("HF_HUB_OFFLINE");
    unsetenv("TRANSFORMERS_OFFLINE");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[64];
        snprintf(path, sizeof path, "model/%s", files[i]);
        fake_hub_publish("a/whole", files[i], scratch_path(path));
        fake_hub_publish("a/bert", files[i],
                         i ? scratch_path(path)
                           : scratch_text("bert", "{\"model_type\":\"bert\"}"));
    }
    SUCCEED("sed '0,/{/s||{\"_name_or_path\": \"a/whole\", |' model/config.json >borrowing");
    fake_hub_publish("a/bare", "config.json", scratch_path("borrowing"));
    fake_hub_publish("a/bare", files[1], scratch_path("model/generation_config.json"));
    fake_hub_publish("a/bare", files[3], scratch_path("model/model.safetensors"));
    publish_adapter("a/lora", "a/whole", "\"v1\"");
    publish_adapter("a/bert-lora", "a/bert", "null");
    publish_adapter("a/circle", "a/circle", "null");
    return 0;
}

static int empty_cache(void **state)
{
    (void)state;
    return run_shell("rm -rf hub").status;
}

TEST(an_adapter_comes_with_its_base_at_the_revision_that_it_names)
{
    SUCCEED("cp -r lora local && sed -i 's|tests/fixtures/whisper-random|model|' local/*.json");
    const char *expected = before_model(SUCCEED(HEAR "-m local"));
    assert_string_not_equal(expected, before_model(SUCCEED(HEAR "-m model")));
    assert_contains(SUCCEED(ASR "pull a/lora").out, "models--a--lora/snapshots/" FAKE_COMMIT "\n");
    assert_string_equal(SUCCEED("ls hub/models--a--whole/snapshots").out, FAKE_OTHER_COMMIT "\n");
    fake_hub.requests = 0;
    assert_string_equal(before_model(SUCCEED(HEAR "-m a/lora")), expected);
    assert_int_equal(fake_hub.requests, 0);
    assert_string_equal(before_model(SUCCEED("rm -r hub && " HEAR "-m a/lora")), expected);
}

TEST(an_adapter_that_we_tune_keeps_the_revision_where_peft_reads_it)
{
    SUCCEED(TUNE "-m a/whole@v1 --lora --out tuned");
    const char *config = scratch_content("tuned/adapter/adapter_config.json");
    assert_contains(config, "\"base_model_name_or_path\": \"a/whole\"");
    assert_contains(config, "\"revision\": \"v1\"");
    assert_contains(SUCCEED(OFFLINE ASR "info tuned/adapter").out, "whisper");
}

TEST(a_pull_brings_the_tokenizer_that_a_model_borrows)
{
    SUCCEED(ASR "pull a/bare && test ! -e " SNAPSHOT "/model.safetensors");
    assert_string_equal(before_model(SUCCEED(OFFLINE HEAR "-m a/bare")),
                        before_model(SUCCEED(HEAR "-m model")));
}

TEST(another_architecture_is_refused_by_its_config_alone)
{
    const char *const commands[] = {ASR "pull a/bert", HEAR "-m a/bert", ASR "pull a/bert-lora",
                                    TUNE "--out refused -m a/bert"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_contains(with_status(1, run_shell("%s", commands[i])).err, "model_type is bert");
    assert_string_equal(SUCCEED("find hub -type l -printf '%%f\\n' | sort").out,
                        "adapter_config.json\nconfig.json\n");
    assert_contains(with_status(1, run_shell(ASR "pull a/circle")).err, "base of another");
}

TEST(no_command_runs_on_damaged_weights)
{
    const char *const commands[] = {ASR "pull a/whole", HEAR "-m a/whole",
                                    HEAR "-m a/whole --precision f32", HEAR "-m " SNAPSHOT,
                                    TUNE "--out damaged -m a/whole"};
    const char *expected = before_model(SUCCEED(HEAR "-m a/whole"));
    SUCCEED("dd if=/dev/zero of=" SNAPSHOT "/model.safetensors bs=1k seek=99 count=9 conv=notrunc");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        Run run = with_status(1, run_shell(OFFLINE "%s", commands[i]));
        assert_contains(run.err, "model.safetensors is damaged");
    }
    assert_string_equal(before_model(SUCCEED(HEAR "-m a/whole")), expected);
    SUCCEED("truncate -s 1000 " SNAPSHOT "/model.safetensors && " ASR "pull a/whole && "
            "cmp model/model.safetensors " SNAPSHOT "/model.safetensors");
}

TEST(a_start_trims_the_packed_cache)
{
    const char *count = "ls cache/asr/*.packed | wc -l";
    assert_string_equal(
        SUCCEED("rm -r cache && (" ASR "info a/whole && " ASR "info model) >&2 && %s", count).out,
        "2\n");
    assert_string_equal(SUCCEED("rm -r hub && " ASR "info model >&2 && %s", count).out, "1\n");
}

#define PULL_TEST(name) cmocka_unit_test_setup(name, empty_cache)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PULL_TEST(an_adapter_comes_with_its_base_at_the_revision_that_it_names),
        PULL_TEST(an_adapter_that_we_tune_keeps_the_revision_where_peft_reads_it),
        PULL_TEST(a_pull_brings_the_tokenizer_that_a_model_borrows),
        PULL_TEST(another_architecture_is_refused_by_its_config_alone),
        PULL_TEST(no_command_runs_on_damaged_weights),
        PULL_TEST(a_start_trims_the_packed_cache),
    };
    int failures = cmocka_run_group_tests(tests, publish, NULL);
    fake_hub_stop();
    return failures;
}
