#include "tests/support/checkpoints.h"
#include "tests/support/parakeets.h"

typedef struct {
    const char *section; /* in the file, or NULL */
    const char *key, *value;
    const char *complaint;
} Edit;

static void apply(const char *folder, const char *file, Edit edit)
{
    if (!edit.section) {
        set_json(folder, file, edit.key, edit.value);
        return;
    }
    Error error;
    char *path = text_format(&error, "%s/%s", folder, file);
    json_t *root = json_read_object(path, &error);
    assert_ok(root, error);
    assert_false(json_object_set_new(json_object_get(root, edit.section), edit.key,
                                     json_loads(edit.value, JSON_DECODE_ANY, NULL)));
    assert_false(json_dump_file(root, path, 0));
    json_decref(root);
    free(path);
}

static void assert_refused(const char *folder, const char *file, const char *complaint)
{
    Error error;
    Model model;
    if (model_open(&model, folder, false, (Progress){0}, &error)) fail_msg("%s", complaint);
    model_close(&model);
    assert_int_equal(error.status, ASR_ERROR_FORMAT);
    assert_contains(error.message, file);
    assert_contains(error.message, complaint);
}

static void assert_all_refused(const char *file, const Edit *edits, size_t count)
{
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        const char *folder = copy_parakeet(PARAKEET_TDT);
        apply(folder, file, *edit);
        assert_refused(folder, file, edit->complaint ? edit->complaint : edit->key);
    }
}

TEST(a_bad_config_is_refused_by_name)
{
    static const Edit edits[] = {
        {.key = "encoder_config"},
        {"encoder_config", "hidden_size", .value = "\"32\""},
        {"encoder_config", "num_hidden_layers", .value = "100000"},
        {"encoder_config", "num_attention_heads", .value = "0"},
        {"encoder_config", "num_attention_heads", .value = "3"},
        {"encoder_config", "conv_kernel_size", .value = "8"},
        {"encoder_config", "subsampling_factor", .value = "6"},
        {"encoder_config", "subsampling_factor", .value = "16"},
        {"encoder_config", "subsampling_conv_kernel_size", .value = "5"},
        {"encoder_config", "subsampling_conv_stride", .value = "3"},
        {"encoder_config", "hidden_act", .value = "\"gelu\""},
        {"encoder_config", "subsampler_hidden_act", .value = "\"silu\""},
        {.key = "hidden_act", "\"tanh\""},
        {.key = "vocab_size"},
        {.key = "blank_token_id", "5000"},
        {.key = "num_decoder_layers", "9"},
        {.key = "max_symbols_per_step", "0"},
        {.key = "durations", "[]"},
        {.key = "durations", "[0, -1, 2, 3, 4]"},
        {.key = "languages", "[\"Elvish\"]"},
    };
    assert_all_refused("config.json", edits, COUNT_OF(edits));
}

TEST(another_frontend_is_refused_by_name)
{
    static const Edit edits[] = {
        {"feature_extractor", "sampling_rate", .value = "8000"},
        {"feature_extractor", "hop_length", .value = "80"},
        {"feature_extractor", "win_length", .value = "320"},
        {"feature_extractor", "feature_size", .value = "80"},
        {"feature_extractor", "n_fft", .value = "256"},
        {"feature_extractor", "preemphasis", .value = "2"},
    };
    assert_all_refused("processor_config.json", edits, COUNT_OF(edits));
}

TEST(weights_that_do_not_fit_the_config_are_refused_by_name)
{
    static const Edit edits[] = {
        {"encoder_config", "num_hidden_layers", "3", "layers.2."},
        {"encoder_config", "intermediate_size", "48", "linear1.weight"},
        {"encoder_config", "subsampling_factor", "4", "subsampling.linear.weight"},
        {NULL, "durations", "[0, 1, 2]", "joint.head.weight"},
    };
    for (const Edit *edit = edits; edit < edits + COUNT_OF(edits); edit++) {
        const char *folder = copy_parakeet(PARAKEET_TDT);
        apply(folder, "config.json", *edit);
        assert_refused(folder, folder, edit->complaint);
    }
}

TEST(another_models_tokenizer_is_refused)
{
    const char *folder = copy_parakeet(PARAKEET_TDT);
    scratch_text("parakeet/tokenizer.json", read_text(RANDOM_PARAKEET_CTC "/tokenizer.json"));
    assert_refused(folder, "tokenizer.json", "65 tokens");
    scratch_text("parakeet/tokenizer.json", read_text(RANDOM_MODEL "/tokenizer.json"));
    assert_refused(folder, "tokenizer.json", "SentencePiece");
}

/* The published CTC model's config has no convolution_bias. */
TEST(the_weights_decide_which_layers_have_biases)
{
    const char *folder = copy_parakeet(PARAKEET_TDT);
    apply(folder, "config.json", (Edit){"encoder_config", "attention_bias", .value = "true"});
    apply(folder, "config.json", (Edit){"encoder_config", "convolution_bias", .value = "true"});
    Error error;
    Model model;
    assert_ok(model_open(&model, folder, false, (Progress){0}, &error), error);
    assert_int_equal(model.network->parameters.count,
                     random_parakeet(PARAKEET_TDT, false)->network->parameters.count);
    model_close(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_config_is_refused_by_name),
        cmocka_unit_test(another_frontend_is_refused_by_name),
        cmocka_unit_test(weights_that_do_not_fit_the_config_are_refused_by_name),
        cmocka_unit_test(another_models_tokenizer_is_refused),
        cmocka_unit_test(the_weights_decide_which_layers_have_biases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
