/* In f32, against what tests/reference/whisper_random.py stored from transformers and PyTorch. */
#include "frontend/features/log_mel.h"
#include "tests/support/checkpoints.h"
#include "tests/support/expected.h"

enum { TEXT_LENGTH = 9 };

static const int32_t texts[] = {40, 3, 77, 200, 41, 41, 9, 256, 12, 5, 130, 64, 5};
static const char *expected_path = RANDOM_MODEL "-expected.safetensors";

static void assert_stored(const char *name, const float *values, int count, double absolute,
                          double relative)
{
    assert_expected(expected_path, name, values, count, absolute, relative);
}

TEST(frames_encoder_output_and_logits_match)
{
    const Transformer *network = random_whisper(false)->network;
    Context context = context_open(2, false);
    Tensor mel = signal_input(&context, 80, 3000);
    assert_stored("mel", mel.data, 600 * 80, 1e-3, 0);

    Sequences audio = {1, (int[]){0, mel.rows}};
    Tensor encoded = transformer_encode(&context, network, mel, &audio, NULL);
    assert_stored("encoded", encoded.data, encoded.rows * encoded.cols, 1e-3, 0);

    Tensor logits = forced_logits(&context, network, encoded, audio, texts,
                                  (Sequences){1, (int[]){0, TEXT_LENGTH}});
    assert_stored("logits", logits.data, logits.rows * logits.cols, 1e-3, 0);
    context_close(&context);
}

TEST(every_gradient_matches_on_a_ragged_batch)
{
    Error error;
    Model model;
    assert_ok(model_open(&model, RANDOM_MODEL, false, (Progress){0}, &error), error);
    const ParameterList *parameters = &model.network->parameters;
    Context context = context_open(2, false);
    context.recording = true;
    for (size_t i = 0; i < parameters->count; i++) {
        Tensor *values = &parameters->items[i].weight->values;
        values->grad = context_tensor(&context, values->rows, values->cols, true).grad;
    }
    Sequences audio = {2, (int[]){0, 231, 291}};
    Tensor encoded =
        transformer_encode(&context, model.network, signal_input(&context, 80, 291), &audio, NULL);
    Tensor logits = forced_logits(&context, model.network, encoded, audio, texts,
                                  (Sequences){2, (int[]){0, TEXT_LENGTH, COUNT_OF(texts)}});
    assert_stored("batch_logits", logits.data, logits.rows * logits.cols, 1e-3, 0);

    for (int i = 0; i < logits.rows * logits.cols; i++) logits.grad[i] = (float)sin(i);
    context_backward(&context);
    assert_int_equal(parameters->count, 89);
    for (size_t i = 0; i < parameters->count; i++) {
        Tensor values = parameters->items[i].weight->values;
        assert_stored(parameters->items[i].name, values.grad, values.rows * values.cols, 0, 1e-3);
    }
    context_close(&context);
    model_close(&model);
}

/* The slot has finished, and lasts until the next call. */
static const Slot *decode_with(const Model *model, Window window)
{
    static Slot slot;
    window.mel = signal_frames(80);
    window.peak = log_mel_peak(window.mel.values, (size_t)window.mel.count * 80);
    Error error;
    Batch batch;
    Context context = context_open(1, false);
    assert_ok(slot_init(&slot, model, context.device, &error), error);
    assert_ok(batch_init(&batch, 1, SLOT_MAX_ROWS, SLOT_MAX_QUERIES, &error), error);
    LanguageChoice choice = {0};
    assert_ok(window.language || language_choice_make(&choice, model, NULL, &error), error);
    window.language_choice = &choice;
    Attempt attempt = {.padding = PADDING_FULL};
    assert_ok(slot_start(&slot, &context, &window, attempt, &error), error);
    for (; slot.searching; batch_clear(&batch)) {
        slot_ask(&slot, &batch);
        batch_run(&batch, &context, model->network, NULL);
        assert_ok(slot_step(&slot, &context, &error), error);
    }
    buffer_free(&choice.banned);
    batch_free(&batch);
    slot_free(&slot);
    context_close(&context);
    return &slot;
}

static const Slot *decode_signal(Window window)
{
    return decode_with(random_whisper(false), window);
}

/* transformers lists the prompt too, and the end token if there was one. */
static void assert_tokens_stored(const char *name, const Slot *slot)
{
    ExpectedValues stored = read_expected(expected_path, name);
    const float *expected = stored.values;
    int count = stored.count, prompted = slot->tokens.prompt.length;
    count -= (int32_t)expected[count - 1] == slot->model->tokens.end;
    const Hypothesis *best = &slot->result.hypotheses[0];
    assert_int_equal(prompted + best->length, count);
    for (int i = 0; i < count; i++) {
        assert_int_equal(i < prompted ? slot->tokens.prompt.tokens[i] : best->tokens[i - prompted],
                         (int32_t)expected[i]);
    }
}

TEST(greedy_tokens_are_the_same)
{
    Window window = {.settings = options_of("beam=1 no-fallback"),
                     .language = random_language("en")};
    assert_tokens_stored("greedy", decode_signal(window));
}

TEST(greedy_tokens_are_the_same_in_a_prompted_translation)
{
    Window window = {.settings = options_of("beam=1 no-fallback task=translate"),
                     .language = random_language("de"),
                     .earlier = (int32_t[]){258, 259},
                     .earlier_count = 2};
    assert_tokens_stored("prompted", decode_signal(window));
}

TEST(the_detected_language_is_the_same)
{
    const Slot *slot = decode_signal(
        (Window){.settings = options_of("beam=1 no-fallback full-context"), .language = NULL});
    const float *expected = read_expected(expected_path, "language").values;
    assert_int_equal(slot->tokens.prompt.tokens[1], (int32_t)expected[0]);
    char name[40];
    snprintf(name, sizeof name, "<|%s|>", slot->window.language->code);
    assert_int_equal(tokenizer_find_added(slot->model->tokenizer, name), (int32_t)expected[0]);
}

static void set_keys(const char *folder, const char *file, json_t *keys)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(keys, key, value)
    {
        char *text = json_dumps(value, JSON_ENCODE_ANY);
        set_json(folder, file, key, text);
        free(text);
    }
}

static const char *write_case(const json_t *change, const json_t *copied)
{
    json_t *config = json_object_get(change, "config");
    Variant variant = {.own_output = json_object_get(change, "own_output")};
    for (size_t i = 0; json_object_get(config, "vocab_size") && i < 2; i++)
        variant.copied[i] = (int32_t)json_integer_value(json_array_get(copied, i));
    const char *folder = write_variant("changed", variant);
    set_keys(folder, "config.json", config);
    set_keys(folder, "generation_config.json", json_object_get(change, "generation"));
    if (json_object_get(change, "word")) {
        const char *add = "s/\"added_tokens\":\\[/&{\"id\":1869,\"content\":\"[laugh]\"},/";
        assert_int_equal(run_shell("sed -i '%s' changed/tokenizer.json", add).status, 0);
    }
    return folder;
}

/* The cases are from tests/reference/whisper_variants.py. */
TEST(a_fine_tunes_settings_give_the_same_tokens)
{
    Error error;
    json_t *stored = json_read_object("tests/fixtures/whisper-variants.json", &error);
    assert_ok(stored, error);
    const char *name = NULL;
    json_t *change = NULL, *cases = json_object_get(stored, "cases");
    assert_true(json_object_size(cases) > 10);
    json_object_foreach(cases, name, change)
    {
        Model model;
        const char *folder = write_case(change, json_object_get(stored, "copied"));
        assert_ok(model_open(&model, folder, false, (Progress){0}, &error), error);
        Settings settings =
            *options_of("beam=1 no-fallback full-context attention=monotonic no-vad=false");
        settings.guarded = true;
        settings.task = model.prefers_translation ? TASK_TRANSLATE : TASK_TRANSCRIBE;
        const Slot *slot = decode_with(&model, (Window){&settings, .language = model.language});
        const json_t *tokens = json_object_get(change, "tokens");
        for (int i = 0, prompted = slot->tokens.prompt.length; i < (int)json_array_size(tokens);
             i++) {
            const Hypothesis *best = &slot->result.hypotheses[0];
            int32_t token = i < prompted                  ? slot->tokens.prompt.tokens[i]
                            : i - prompted < best->length ? best->tokens[i - prompted]
                                                          : model.tokens.end;
            if (token != json_integer_value(json_array_get(tokens, i)))
                fail_msg("%s: token %d is %d", name, i, token);
        }
        if (strstr(name, "own language") || strstr(name, "renamed"))
            assert_string_equal(slot->window.language->code, "kab");
        model_close(&model);
    }
    json_decref(stored);
}

/* From tests/reference/older_formats.py: DoRA, with patterns, saved modules and biases. */
TEST(a_pickled_adapter_gives_the_same_logits)
{
    Error error;
    Model model;
    assert_ok(model_open(&model, "tests/fixtures/whisper-dora", false, (Progress){0}, &error),
              error);
    Context context = context_open(1, false);
    Sequences audio = {1, (int[]){0, 3000}};
    Tensor encoded =
        transformer_encode(&context, model.network, signal_input(&context, 80, 3000), &audio, NULL);
    Tensor logits = forced_logits(&context, model.network, encoded, audio, texts,
                                  (Sequences){1, (int[]){0, TEXT_LENGTH}});
    expected_path = "tests/fixtures/whisper-dora/expected.safetensors";
    assert_stored("logits", logits.data, logits.rows * logits.cols, 2e-3, 0);
    context_close(&context);
    model_close(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_encoder_output_and_logits_match),
        cmocka_unit_test(every_gradient_matches_on_a_ragged_batch),
        cmocka_unit_test(greedy_tokens_are_the_same),
        cmocka_unit_test(greedy_tokens_are_the_same_in_a_prompted_translation),
        cmocka_unit_test(the_detected_language_is_the_same),
        cmocka_unit_test(a_fine_tunes_settings_give_the_same_tokens),
        cmocka_unit_test(a_pickled_adapter_gives_the_same_logits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
