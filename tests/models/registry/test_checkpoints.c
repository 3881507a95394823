/* The random checkpoint is F16. Saved in any other way, it must compute the same. */
#include <unistd.h>

#include "models/registry/registry.h"
#include "models/whisper/rules.h"
#include "tests/support/checkpoints.h"

#define CONFIG "config.json"
#define GENERATION "generation_config.json"

enum { VOCABULARY = 1868, LOGITS = 3 * VOCABULARY, FRAMES = 40 };

typedef struct {
    float values[LOGITS];
} Logits;

static Model model;

static const Model *reopen(const char *folder, bool quantized)
{
    Error error;
    model_close(&model);
    assert_ok(model_open(&model, folder, quantized, (Progress){0}, &error), error);
    return &model;
}

static Logits logits_of(const char *folder, bool quantized)
{
    const Transformer *network = reopen(folder, quantized)->network;
    Context context = context_open(1, quantized);
    Tensor mel = context_tensor(&context, FRAMES, network->config.mel_bins, false);
    for (int i = 0; i < mel.rows * mel.cols; i++)
        mel.data[i] = random_value(i / mel.cols, i % mel.cols);
    Sequences audio = {1, (int[]){0, FRAMES}};
    Tensor encoded = transformer_encode(&context, network, mel, &audio, NULL);
    Tensor out = forced_logits(&context, network, encoded, audio, (int32_t[]){261, 7, 90},
                               (Sequences){1, (int[]){0, 3}});
    Logits logits;
    memcpy(logits.values, out.data, sizeof logits);
    context_close(&context);
    return logits;
}

static double distance(Logits a, Logits b)
{
    return relative_error(a.values, b.values, LOGITS);
}

static void assert_refused(const char *folder, const char *place, const char *cause)
{
    for (int quantized = 0; quantized < 2; quantized++) {
        Error error;
        model_close(&model);
        assert_false(model_open(&model, folder, quantized, (Progress){0}, &error));
        assert_contains(error.message, place);
        assert_contains(error.message, cause);
    }
}

TEST(f32_shards_and_bare_names_change_nothing)
{
    const char *folders[] = {write_variant("f32", (Variant){0}),
                             write_variant("sharded", (Variant){.sharded = true}),
                             write_variant("bare", (Variant){.bare = true})};
    for (int quantized = 0; quantized < 2; quantized++) {
        Logits original = logits_of(RANDOM_MODEL, quantized);
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            assert_near(distance(logits_of(folders[i], quantized), original), 0, 0);
    }
}

TEST(bf16_equals_f32_of_the_same_values)
{
    Logits halves = logits_of(write_variant("bf16", (Variant){.type = ELEMENT_BF16}), false);
    Logits floats = logits_of(write_variant("coarse", (Variant){.coarse = true}), false);
    assert_near(distance(halves, floats), 0, 0);
    assert_near(distance(halves, logits_of(RANDOM_MODEL, false)), 0, 0.05);
}

TEST(an_untied_model_uses_its_own_output_layer)
{
    const char *folder = write_variant("untied", (Variant){.own_output = true});
    for (int quantized = 0; quantized < 2; quantized++) {
        Logits expected = logits_of(RANDOM_MODEL, quantized);
        for (int i = 0; i < LOGITS; i++) expected.values[i] *= -1;
        for (int tied = 0; tied < 2; tied++) {
            set_json(folder, CONFIG, "tie_word_embeddings", tied ? "true" : "false");
            assert_near(distance(logits_of(folder, quantized), expected), 0, 1e-6);
        }
    }
}

TEST(a_tied_output_may_be_stored_twice_or_in_place_of_the_embedding)
{
    Logits expected = logits_of(RANDOM_MODEL, false);
    const char *folders[] = {write_variant("twice", (Variant){.same_output = true}),
                             write_variant("instead", (Variant){.only_output = true})};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_near(distance(logits_of(folders[i], false), expected), 0, 0);
        assert_true(model.network->config.tied_output);
    }
}

static uint64_t fingerprint_of(const char *folder)
{
    Error error;
    WeightFiles files;
    assert_ok(model_files_open(&files, folder, (Progress){0}, &error), error);
    uint64_t fingerprint =
        weight_files_fingerprint(&files, &reopen(folder, false)->network->parameters);
    weight_files_close(&files);
    return fingerprint;
}

/* This is how turbo is told from its fine-tunes. tests/reference/fingerprint.py gave the values. */
TEST(a_fingerprint_survives_saving_but_not_training)
{
    const uint64_t rounded = 0x22480b79f891792eU, truncated = 0x877b1b072798722cU;
    assert_int_equal(fingerprint_of(RANDOM_MODEL), rounded);
    assert_int_equal(
        fingerprint_of(write_variant("saved", (Variant){.sharded = true, .bare = true})), rounded);
    assert_int_equal(fingerprint_of(write_variant("cut", (Variant){.type = ELEMENT_BF16})),
                     truncated);
    Variant trained = {.altered = "model.decoder.layers.1.fc2.weight", .value = 0.5F};
    assert_int_not_equal(fingerprint_of(write_variant("trained", trained)), rounded);
    assert_int_not_equal(fingerprint_of("tests/fixtures/whisper-lora"), rounded);
}

TEST(settings_that_are_not_followed_are_refused_by_name)
{
    const char *cases[][4] = {
        /* the file, the key, a value that is refused, and one that is not */
        {GENERATION, "task", "\"summarise\"", "null"},
        {GENERATION, "language", "[\"de\", \"fr\"]", "[\"de\"]"},
        {GENERATION, "suppress_tokens", "[\"a\"]", "[-1, 1868]"},
        {GENERATION, "bad_words_ids", "[[5, 6]]", "[]"},
        {GENERATION, "forced_eos_token_id", "0", "null"},
        {GENERATION, "min_new_tokens", "20", "0"},
        {GENERATION, "repetition_penalty", "0", "1.0"},
        {GENERATION, "eos_token_id", "259", "[260]"},
        {GENERATION, "decoder_start_token_id", "260", "261"},
        {GENERATION, "no_timestamps_token_id", "5000", "366"},
        {GENERATION, "lang_to_id", "{\"<|kab|>\": 1868}", "null"},
        {"preprocessor_config.json", "hop_length", "80", "160"},
        {"preprocessor_config.json", "sampling_rate", "8000", "16000"},
    };
    const char *folder = write_variant("keys", (Variant){0});
    scratch_text("keys/preprocessor_config.json", "{\"do_normalize\": true}");
    set_json(folder, GENERATION, "forced_decoder_ids", "[[1, 264], [2, 362], [3, 366], [4, 40]]");
    assert_refused(folder, GENERATION, "forced_decoder_ids: item 4");
    set_json(folder, GENERATION, "forced_decoder_ids", NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set_json(folder, cases[i][0], cases[i][1], cases[i][2]);
        assert_refused(folder, cases[i][0], cases[i][1]);
        set_json(folder, cases[i][0], cases[i][1], cases[i][3]);
        reopen(folder, false);
    }
}

TEST(a_model_may_take_128_mel_bins)
{
    const char *folder = write_variant("wide", (Variant){.wide_stem = true});
    assert_refused(folder, "model.encoder.conv1.weight", "128");
    set_json(folder, CONFIG, "num_mel_bins", "128");
    Logits expected = logits_of(RANDOM_MODEL, false);
    assert_near(distance(logits_of(folder, false), expected), 0, 1e-5);
    assert_near(distance(logits_of(folder, true), expected), 0, 0.03);
}

TEST(an_english_model_is_prompted_with_the_start_token_alone)
{
    const char *folder = write_variant("english", (Variant){0});
    set_json(folder, GENERATION, "is_multilingual", "false");
    Prompt prompt;
    whisper_prompt(reopen(folder, false), NULL, 0, NULL, false, &prompt);
    assert_string_equal(model.language->code, "en");
    assert_int_equal(prompt.length, 1);
    assert_int_equal(prompt.tokens[0], 261);
}

TEST(a_fine_tuned_model_names_its_language)
{
    const char *folder = write_variant("tuned", (Variant){0});
    assert_null(reopen(folder, false)->language);
    set_json(folder, GENERATION, "forced_decoder_ids", "[[1, null], [2, 362]]");
    assert_null(reopen(folder, false)->language);
    set_json(folder, GENERATION, "forced_decoder_ids", "[[1, 264], [2, 362]]");
    assert_string_equal(reopen(folder, false)->language->code, "de");
    const char *spellings[] = {"\"hi\"", "\"Hindi\"", "\"<|hi|>\""};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        set_json(folder, GENERATION, "language", spellings[i]);
        assert_string_equal(reopen(folder, false)->language->code, "hi");
    }
    set_json(folder, GENERATION, "language", "\"yue\"");
    assert_refused(folder, GENERATION, "'yue'");
}

static void assert_alignment_heads(const char *folder, const char *expected)
{
    reopen(folder, false);
    for (int i = 0; expected[i]; i++) assert_int_equal(model.alignment_heads[i], expected[i] - '0');
}

TEST(without_usable_alignment_heads_the_upper_layers_serve)
{
    const char *folder = write_variant("distilled", (Variant){0});
    assert_alignment_heads(folder, "00011010");
    set_json(folder, GENERATION, "alignment_heads", "[[0, 1], [25, 0]]");
    assert_alignment_heads(folder, "00001111");
}

TEST(without_a_generation_config_the_config_serves)
{
    const char *folder = write_variant("old", (Variant){0});
    assert_false(unlink(scratch_path("old/" GENERATION)));
    set_json(folder, CONFIG, "suppress_tokens", "[5, 9, 261]");
    assert_alignment_heads(folder, "00001111");
    assert_false(model.multilingual); /* as its vocabulary is small */
    assert_int_equal(model.suppressed_count, 2);
    assert_memory_equal(model.suppressed, ((int32_t[]){5, 9}), 2 * sizeof(int32_t));
}

TEST(a_missing_or_damaged_tensor_is_named)
{
    const char *name = "model.decoder.layers.1.fc2.weight";
    assert_refused(write_variant("missing", (Variant){.left_out = name}), "missing", name);
    assert_refused(write_variant("holed", (Variant){.left_out = name, .sharded = true}), "holed",
                   name);
    assert_refused(write_variant("nan", (Variant){.altered = name, .value = NAN}), name, "NaN");

    const char *folder = write_variant("headless", (Variant){0});
    set_json(folder, CONFIG, "tie_word_embeddings", "false");
    assert_refused(folder, "headless", "proj_out.weight");
}

TEST(a_config_beyond_the_limits_or_the_weights_is_refused)
{
    const char *cases[][3] = {
        {"d_model", "8193", "d_model must be a whole number from 1 to 8192"},
        {"d_model", "0", "d_model must"},
        {"d_model", "\"32\"", "d_model must"},
        {"d_model", NULL, "d_model must"},
        {"vocab_size", "4294969164", "vocab_size must"}, /* the right size, in 32 bits */
        {"vocab_size", "300", "vocabulary of 300"},
        {"encoder_layers", "1000000", "encoder_layers must"},
        {"decoder_layers", "128", "model.decoder.layers.2."},
        {"decoder_attention_heads", "5", "multiple of the number of heads"},
        {"encoder_ffn_dim", "32768", "model.encoder.layers.0.fc1.weight"},
        {"num_mel_bins", "257", "num_mel_bins must"},
        {"max_source_positions", "6001", "max_source_positions must"},
        {"max_target_positions", "15", "max_target_positions must"},
        {"model_type", "\"wav2vec2\"", "model_type is wav2vec2"},
        {"activation_function", "\"relu\"", "activation_function is relu"},
    };
    const char *folder = write_variant("limits", (Variant){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_text("limits/" CONFIG, read_text(RANDOM_MODEL "/" CONFIG));
        set_json(folder, CONFIG, cases[i][0], cases[i][1]);
        assert_refused(folder, folder, cases[i][2]);
    }
}

TEST(packed_weights_are_reused_until_the_source_changes)
{
    Variant changed = {.altered = "model.decoder.layer_norm.bias", .value = 9};
    Logits expected = logits_of(write_variant("fresh", changed), true);
    const char *folder = write_variant("rewritten", (Variant){0});
    Logits first = logits_of(folder, true);
    assert_null(model.weights.cached.data);
    assert_near(distance(logits_of(folder, true), first), 0, 0);
    assert_non_null(model.weights.cached.data);

    write_variant("rewritten", changed);
    assert_near(distance(logits_of(folder, true), expected), 0, 0);
    assert_true(distance(first, expected) > 0.1);
}

TEST(a_damaged_or_unwritable_cache_changes_nothing)
{
    setenv("XDG_CACHE_HOME", scratch_path("abused"), 1);
    Logits expected = logits_of(RANDOM_MODEL, true);
    const char *abuses[] = {"printf rubbish | dd of=$file bs=1 seek=9000 conv=notrunc",
                            "truncate -s 9000 $file", "rm $file && mkdir $file",
                            "rm -r abused && touch abused"};
    for (size_t i = 0; i < COUNT_OF(abuses); i++) {
        assert_int_equal(run_shell("file=$(ls -d abused/asr/*.packed) && %s", abuses[i]).status, 0);
        assert_near(distance(logits_of(RANDOM_MODEL, true), expected), 0, 0);
        assert_null(model.weights.cached.data);
    }
    use_scratch_cache();
}

static bool refuse(void *calls, const char *activity, uint64_t done, uint64_t total)
{
    assert_string_equal(activity, "packing the model");
    assert_true(done <= total);
    return ++*(int *)calls < 5;
}

TEST(cancelled_packing_leaves_no_cache)
{
    const char *folder = write_variant("cancelled", (Variant){0});
    Error error;
    int calls = 0;
    model_close(&model);
    assert_false(model_open(&model, folder, true, (Progress){refuse, &calls}, &error));
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
    assert_int_equal(calls, 5);
    assert_null(reopen(folder, true)->weights.cached.data);
}

int main(void)
{
    use_scratch_cache();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(f32_shards_and_bare_names_change_nothing),
        cmocka_unit_test(bf16_equals_f32_of_the_same_values),
        cmocka_unit_test(an_untied_model_uses_its_own_output_layer),
        cmocka_unit_test(a_tied_output_may_be_stored_twice_or_in_place_of_the_embedding),
        cmocka_unit_test(a_fingerprint_survives_saving_but_not_training),
        cmocka_unit_test(settings_that_are_not_followed_are_refused_by_name),
        cmocka_unit_test(a_model_may_take_128_mel_bins),
        cmocka_unit_test(an_english_model_is_prompted_with_the_start_token_alone),
        cmocka_unit_test(a_fine_tuned_model_names_its_language),
        cmocka_unit_test(without_usable_alignment_heads_the_upper_layers_serve),
        cmocka_unit_test(without_a_generation_config_the_config_serves),
        cmocka_unit_test(a_missing_or_damaged_tensor_is_named),
        cmocka_unit_test(a_config_beyond_the_limits_or_the_weights_is_refused),
        cmocka_unit_test(packed_weights_are_reused_until_the_source_changes),
        cmocka_unit_test(a_damaged_or_unwritable_cache_changes_nothing),
        cmocka_unit_test(cancelled_packing_leaves_no_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
