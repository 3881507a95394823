/* The choice of models, against the stand-in hub. It holds the random Whisper and Parakeet under
 * the names of the real ones. A list of languages makes the random Whisper identify one of those.
 */
#include "tests/cli/command_test.h"

#include "tests/support/fake_hub.h"
#include "tests/support/parakeets.h"

#define OFFLINE "HF_HUB_OFFLINE=1 "
#define HEAR ASR "transcribe -t 1 -f json --no-vad --beam 1 one.wav "
#define NAMES(model) "\"model\":\"" model "\""
#define PARAKEET "nvidia/parakeet-tdt-0.6b-v3"
#define TURBO "openai/whisper-large-v3-turbo"
#define BASE "openai/whisper-base"

static void publish_folder(const char *repository, const char *folder, const char *fourth)
{
    const char *const files[] = {"config.json", "tokenizer.json", "model.safetensors", fourth};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[64];
        snprintf(path, sizeof path, "%s/%s", folder, files[i]);
        fake_hub_publish(repository, files[i], scratch_path(path));
    }
}

static int publish(void **state)
{
    prepare_scratch(state);
    SUCCEED("cp -r \"$(realpath model)/../parakeet-tdt\" mine && sed -i '0,/{/s||{\"languages\": "
            "[\"de\", \"en\"], |' mine/config.json");
    setenv("HF_ENDPOINT", fake_hub_start(), 1);
    setenv("HF_HUB_CACHE", scratch_path("hub"), 1);
    setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
    setenv("no_proxy", "*", 1);
    unsetenv("HF_HUB_OFFLINE");
    unsetenv("TRANSFORMERS_OFFLINE");
    unsetenv("ASR_MODEL");
    publish_folder(PARAKEET, "mine", "processor_config.json");
    publish_folder(BASE, "model", "generation_config.json");
    publish_folder(TURBO, "model", "generation_config.json");
    publish_folder("openai/whisper-small", "model", "generation_config.json");
    return 0;
}

static const char *cached(void)
{
    return SUCCEED("ls hub | sed -n 's/^models--.*--//p' | tr '\\n' ' '").out;
}

TEST(only_what_the_speech_needs_is_downloaded_and_that_is_said_first)
{
    Run run = SUCCEED("rm -rf hub; " HEAR "-l de,en");
    assert_contains(run.out, NAMES(PARAKEET));
    assert_contains(run.err, "downloading " PARAKEET " (2.5 GB, once)");
    assert_contains(run.err, "-m base is the small choice");
    assert_string_equal(cached(), "parakeet-tdt-0.6b-v3 whisper-base ");
    fake_hub.requests = 0;
    assert_string_equal(SUCCEED(HEAR "-l de,en").err, "");
    assert_int_equal(fake_hub.requests, 0);

    run = SUCCEED("rm -rf hub; " HEAR "-l ja,zh");
    assert_contains(run.out, NAMES(TURBO));
    assert_string_equal(cached(), "whisper-base whisper-large-v3-turbo ");
}

TEST(options_and_a_given_language_choose_the_model)
{
    static const char *const cases[][2] = {
        {"-l de", NAMES(PARAKEET)},
        {"-l de --word-times", NAMES(PARAKEET)},
        {"-l tr", NAMES(TURBO)},
        {"-l de --prompt Hallo", NAMES(TURBO)},
        {"-l de --no-fallback", NAMES(TURBO)},
        {"-l de --task translate", NAMES("openai/whisper-small")},
        {"-l de -m base", NAMES(BASE)},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(SUCCEED(HEAR "%s", cases[i][0]).out, cases[i][1]);
    assert_contains(SUCCEED("ASR_MODEL=base " HEAR "-l de").out, NAMES(BASE));
    assert_contains(with_status(2, run_shell(HEAR "--decoder ctc")).err, "decoder");
}

TEST(the_text_is_that_of_the_chosen_model_alone)
{
    const char *alone = SUCCEED(ASR "transcribe --no-vad -m mine -l de two.wav").out;
    assert_true(strlen(alone) > 20);
    assert_string_equal(SUCCEED(ASR "transcribe --no-vad -l de two.wav").out, alone);
    assert_string_equal(SUCCEED(ASR "transcribe --no-vad -l de,en one.wav").out,
                        SUCCEED(ASR "transcribe --no-vad -m mine -l de one.wav").out);
    assert_string_equal(SUCCEED(ASR "transcribe -l de,en --batch 1 -t 1 -f json two.wav").out,
                        SUCCEED(ASR "transcribe -l de,en -t 2 -f json two.wav").out);
}

TEST(live_text_plots_and_descriptions_need_only_base)
{
    SUCCEED("rm -rf hub; tail -c +45 one.wav | " ASR "stream -l en --beam 1 && " ASR
            "plot -l en --beam 1 --no-fallback one.wav -o plot.png");
    assert_contains(SUCCEED(ASR "info").out, "CC BY 4.0");
    assert_string_equal(cached(), "whisper-base ");
}

TEST(without_a_network_or_memory_the_best_at_hand_is_used_and_named)
{
    SUCCEED("rm -rf hub; " ASR "pull base");
    Run run = SUCCEED(OFFLINE HEAR "-l de,en");
    assert_contains(run.out, NAMES(BASE));
    assert_contains(run.err, "using base, the best model at hand, in place of parakeet");
    fake_hub.status = 503;
    run = run_shell(HEAR "-l tr");
    fake_hub.status = 0;
    assert_contains(with_status(0, run).err,
                    "using base, the best model at hand, in place of turbo");
#ifndef __SANITIZE_ADDRESS__
    assert_contains(SUCCEED("ulimit -v 900000; " HEAR "-l de").err,
                    "parakeet needs 989 MB of memory");
#endif
    assert_string_equal(cached(), "whisper-base ");
    assert_contains(with_status(1, run_shell("rm -rf hub; " OFFLINE HEAR)).err, "HF_HUB_OFFLINE");
}

TEST(a_pull_is_enough_to_work_offline)
{
    assert_contains(SUCCEED("rm -rf hub; " ASR "pull").out, "models--nvidia--parakeet");
    assert_contains(SUCCEED(OFFLINE HEAR "-l de,en").out, NAMES(PARAKEET));
}

TEST(a_language_that_a_named_parakeet_lacks_never_reaches_it_unnoticed)
{
    Run run = SUCCEED("rm -rf hub; " HEAR "-m mine -l ja,zh");
    assert_contains(run.out, NAMES(BASE));
    assert_contains(run.err, "in a language that mine lacks, and is given to base");
    assert_string_equal(cached(), "whisper-base ");
    assert_contains(SUCCEED(HEAR "-m mine -l de,en").out, NAMES("mine"));
    assert_contains(with_status(2, run_shell(HEAR "-m mine -l tr")).err, "does not write turkish");
    assert_contains(with_status(2, run_shell(HEAR "-m mine --task translate")).err,
                    "is for Whisper");
    assert_contains(SUCCEED("rm -rf hub; " OFFLINE HEAR "-m mine").err,
                    "no Whisper is at hand to identify it");
}

TEST(parakeet_writes_live_text_with_or_without_a_language)
{
    const char *given = SUCCEED("tail -c +79 two.wav | " ASR "stream -m mine -l de").out;
    assert_true(strlen(given) > 20);
    assert_true(strlen(SUCCEED("tail -c +79 two.wav | " ASR "stream -m mine -l de,en").out) > 20);
}

TEST(fine_tuning_adapts_the_model_that_would_transcribe)
{
    static const char *const cases[][2] = {{"-l de", PARAKEET}, {"-l ja valid_beam=1", TURBO}};
    scratch_text("one.tsv", "id\taudio\ttext\n1\tone.wav\tthe dog\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SUCCEED(ASR "finetune --train one.tsv --valid one.tsv -t 1 epochs=1 --out tuned%zu %s && "
                    "grep -q %s tuned%zu/adapter/adapter_config.json",
                i, cases[i][0], cases[i][1], i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_the_speech_needs_is_downloaded_and_that_is_said_first),
        cmocka_unit_test(options_and_a_given_language_choose_the_model),
        cmocka_unit_test(the_text_is_that_of_the_chosen_model_alone),
        cmocka_unit_test(live_text_plots_and_descriptions_need_only_base),
        cmocka_unit_test(without_a_network_or_memory_the_best_at_hand_is_used_and_named),
        cmocka_unit_test(a_pull_is_enough_to_work_offline),
        cmocka_unit_test(a_language_that_a_named_parakeet_lacks_never_reaches_it_unnoticed),
        cmocka_unit_test(parakeet_writes_live_text_with_or_without_a_language),
        cmocka_unit_test(fine_tuning_adapts_the_model_that_would_transcribe),
    };
    int failures = cmocka_run_group_tests(tests, publish, NULL);
    fake_hub_stop();
    return failures;
}
