/* Fine-tunes in the forms that people publish, made from the random checkpoint. */
#include "tests/cli/tones_test.h"
#include "tests/cli/train_test.h"
#include "tests/support/checkpoints.h"

#define GENERATION "generation_config.json"
#define RECOGNIZE "HF_HUB_OFFLINE=1 " ASR "transcribe --no-vad --beam 1 --no-fallback -t 1 one.wav "
#define FINETUNE ASR "finetune --train train.tsv --valid train.tsv -t 1 epochs=1 valid_beam=1 "

static int prepare(void **state)
{
    (void)state;
    link_models();
    scratch_text("train.tsv", "id\taudio\ttext\n1\tone.wav\tthe a\n");
    SUCCEED("cp " SPEECH
            "cards/001.wav one.wav && ln -s \"$(readlink whisper)/../whisper-parts\" parts");
    return 0;
}

/* The text of a transcript's key, which lasts until the next call. */
static const char *heard(const char *key, const char *arguments)
{
    static char text[8192];
    json_t *result = parse_output(SUCCEED(RECOGNIZE "-f json %s", arguments));
    snprintf(text, sizeof text, "%s", json_string_value(json_object_get(result, key)));
    json_decref(result);
    return text;
}

/* A prompt needs the merges too. */
static void assert_as_the_original(const char *model)
{
    static const char *original;
    if (!original)
        original = before_model(SUCCEED(RECOGNIZE "-f json --prompt 'the a' -m whisper"));
    assert_contains(original, "avg_logprob");
    assert_string_equal(before_model(SUCCEED(RECOGNIZE "-f json --prompt 'the a' -m %s", model)),
                        original);
}

TEST(a_tokenizer_in_parts_gives_the_same_text)
{
    SUCCEED("cp -rL whisper four && rm four/tokenizer.json && cp parts/* four");
    assert_as_the_original("four");
    SUCCEED("rm four/tokenizer_config.json && sed -i 's/$/\\r/' four/merges.txt");
    assert_as_the_original("four");
    SUCCEED("rm four/added_tokens.json");
    assert_as_the_original("four");
    SUCCEED("echo odd >>four/merges.txt");
    assert_contains(with_status(1, run_shell(RECOGNIZE "-m four")).err, "four/merges.txt:6");
}

TEST(a_trainers_checkpoint_borrows_a_tokenizer_that_fits)
{
    SUCCEED("mkdir run && cp -rL whisper run/checkpoint-5 && rm run/checkpoint-5/tokenizer.json");
    assert_contains(with_status(1, run_shell(RECOGNIZE "-m run/checkpoint-5")).err,
                    "run/checkpoint-5: it has no tokenizer.json");
    SUCCEED("cp parts/* run");
    assert_as_the_original("run/checkpoint-5");

    SUCCEED(FINETUNE
            "-m run/checkpoint-5 -l de --out tuned && cmp parts/merges.txt tuned/merges.txt");
    SUCCEED("rm tuned/vocab.json && test -s tuned/tokenizer.json");
    assert_string_equal(heard("language", "-m tuned"), "german");

    SUCCEED("sed 's/\"id\":366/\"id\":367/' whisper/tokenizer.json >run/tokenizer.json");
    with_status(1, run_shell(RECOGNIZE "-m run/checkpoint-5"));
    set_json(scratch_path("run/checkpoint-5"), "config.json", "_name_or_path", "\"whisper\"");
    assert_as_the_original("run/checkpoint-5");
}

TEST(a_checkpoints_task_and_language_are_defaults)
{
    const char *folder = write_variant("translator", (Variant){0});
    set_json(folder, GENERATION, "task", "\"translate\"");
    set_json(folder, GENERATION, "language", "\"french\"");
    assert_string_equal(heard("task", "-m translator"), "translate");
    assert_string_equal(heard("language", "-m translator"), "french");
    assert_string_equal(heard("task", "-m translator --task transcribe"), "transcribe");
    assert_string_equal(heard("language", "-m translator -l de"), "german");
}

TEST(a_language_of_the_models_own_is_asked_for_and_trained_on)
{
    const char *folder = write_variant("grown", (Variant){.copied = {264, 265}});
    set_json(folder, "config.json", "vocab_size", "1870");
    SUCCEED("sed -i "
            "'s/\"added_tokens\":\\[/&{\"id\":1869,\"content\":\"<|hakka|>\",\"special\":true},/' "
            "grown/tokenizer.json");
    set_json(folder, GENERATION, "lang_to_id", "{\"<|kab|>\": 1868}");
    assert_string_equal(heard("language", "-m grown"), "kab");
    assert_string_equal(heard("language", "-m grown -l kab"), "kab");
    assert_string_equal(heard("language", "-m grown -l '<|hakka|>'"), "hakka");
    assert_contains(SUCCEED(FINETUNE "-m grown -l kab --show-example").out, "\t<|kab|>\t0");
    SUCCEED(FINETUNE "-m grown -l '<|hakka|>' --out hakka");
    assert_contains(read_text(scratch_path("hakka/" GENERATION)), "\"<|hakka|>\": 1869");
    assert_string_equal(heard("language", "-m hakka"), "hakka");
}

TEST(a_separate_output_layer_survives_fine_tuning)
{
    write_variant("untied", (Variant){.own_output = true});
    SUCCEED(FINETUNE
            "-m untied -l de --out retuned && grep -qa proj_out retuned/model.safetensors");
    assert_contains(read_text(scratch_path("retuned/config.json")),
                    "\"tie_word_embeddings\": false");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tokenizer_in_parts_gives_the_same_text),
        cmocka_unit_test(a_trainers_checkpoint_borrows_a_tokenizer_that_fits),
        cmocka_unit_test(a_checkpoints_task_and_language_are_defaults),
        cmocka_unit_test(a_language_of_the_models_own_is_asked_for_and_trained_on),
        cmocka_unit_test(a_separate_output_layer_survives_fine_tuning),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
