/* A window's loss and gradients, against what tests/reference/finetune_fixture.py stored from
 * transformers and PEFT. */
#include "base/file.h"
#include "models/registry/registry.h"
#include "tests/support/models.h"
#include "train/tasks/finetune/loss.h"
#include "train/tasks/finetune/tuned.h"

#define ADAPTER "tests/fixtures/whisper-lora"

enum { KEPT_EVERY = 23, ROWS = 12, NONE = UNSCORED };

static int32_t inputs[ROWS] = {364, 40, 3, 261, 262, 362, 367, 77, 200, 41, 41, 400};
static int32_t targets[ROWS] = {NONE, NONE, NONE, 262, NONE, 367, 77, 200, 41, 41, 400, 260};
static float centres[ROWS] = {[6] = 40, 90, 140, 190}, lengths[ROWS] = {[6] = 200, 200, 200, 200};
static WindowExample example;
static SafetensorsFile expected;
static FinetuneConfig config;
static WeightFiles files;
static TunedNetwork tuned;
static Error error;

static int set_up(void **state)
{
    (void)state;
    use_scratch_cache();
    static float features[3000 * 80];
    Context context = context_open(1, false);
    memcpy(features, signal_input(&context, 80, 3000).data, sizeof features);
    context_close(&context);
    example = (WindowExample){random_whisper(false), features, 600,
                              .rows = {ROWS, inputs, targets, centres, lengths}};
    assert_ok(
        safetensors_open(&expected, "tests/fixtures/whisper-tuning-expected.safetensors", &error) &&
            model_files_open(&files, RANDOM_MODEL, (Progress){0}, &error),
        error);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    tuned_free(&tuned);
    weight_files_close(&files);
    safetensors_close(&expected);
    return 0;
}

/* Adapters take the factors that PEFT made. */
static void start_tuning(FinetuneRequest request, char *recompute)
{
    tuned_free(&tuned);
    assert_ok(finetune_config_load(&config, &request,
                                   (char *[]){recompute, "lora_rank=2", "lora_alpha=3"},
                                   request.lora ? 3 : 1, &error) &&
                  finetune_config_complete(&config, &request, example.model, 1, NULL, &error) &&
                  tuned_init(&tuned, example.model, &files, &request, &config, 2, &error),
              error);
    SafetensorsFile factors;
    assert_ok(safetensors_open(&factors, ADAPTER "/" ADAPTER_WEIGHTS, &error), error);
    for (size_t i = 0; i < tuned.trainer.network.parameters.count; i++) {
        const Parameter *parameter = &tuned.trainer.network.parameters.items[i];
        char name[128];
        snprintf(name, sizeof name, ADAPTER_PREFIX "%s", parameter->name);
        const StoredTensor *stored = safetensors_find(&factors, name);
        if (stored) stored_tensor_read(stored, 0, stored->count, parameter->weight->values.data);
    }
    safetensors_close(&factors);
}

static double loss_of(const Transformer *network, Method method, bool recording)
{
    Losses losses = {0};
    tuned.trainer.context.recording = recording;
    assert_ok(window_loss(&tuned.trainer.context, network, &method, &example, 7, &losses, &error),
              error);
    return losses.total;
}

static void assert_stored(const char *kind, const char *name, const float *values, size_t count)
{
    char whole[128];
    static float wanted[4096];
    snprintf(whole, sizeof whole, "%s.%s", kind, name);
    const StoredTensor *stored = safetensors_find(&expected, whole);
    if (!stored) fail_msg("%s is not stored", whole);
    assert_int_equal(stored->count, howmany(count, KEPT_EVERY));
    stored_tensor_read(stored, 0, stored->count, wanted);
    float largest = 0;
    for (size_t i = 0; i < stored->count; i++) largest = MAX(largest, fabsf(wanted[i]));
    for (size_t i = 0; i < stored->count; i++) {
        if (!(fabsf(values[i * KEPT_EVERY] - wanted[i]) <= 1e-5 + 2e-3 * largest))
            fail_msg("%s[%zu] is %g, not %g", whole, i, values[i * KEPT_EVERY], wanted[i]);
    }
}

#define SMOOTHED(kind) ((Method){{.label_smoothing = 0.1}, .padding = (kind)})

/* Returns how many parameters have a gradient. */
static int check_gradients(const char *kind, PaddingKind padding)
{
    assert_stored(kind, "loss",
                  &(float){(float)loss_of(&tuned.trainer.network, SMOOTHED(padding), true)}, 1);
    int count = 0;
    for (size_t i = 0; i < tuned.trainer.network.parameters.count; i++) {
        const Parameter *parameter = &tuned.trainer.network.parameters.items[i];
        Tensor values = parameter->weight->values;
        if (values.grad)
            assert_stored(kind, parameter->name, values.grad, tensor_size(values) / sizeof(float));
        count += values.grad != NULL;
    }
    return count;
}

TEST(gradients_are_those_of_transformers_whatever_is_frozen_or_recomputed)
{
    start_tuning((FinetuneRequest){0}, "recompute=never");
    int all = check_gradients("full", PADDING_FULL);
    assert_int_equal(all, tuned.trainer.network.parameters.count - 1);
    start_tuning((FinetuneRequest){.freeze = "stem, embeddings"}, "recompute=always");
    assert_int_equal(check_gradients("full", PADDING_FULL), all - 6);
    start_tuning((FinetuneRequest){.freeze = "encoder"}, "recompute=always");
    assert_int_equal(check_gradients("full", PADDING_FULL), all - 36);
}

TEST(a_sample_of_the_padding_acts_as_eight_copies_of_itself)
{
    start_tuning((FinetuneRequest){0}, "recompute=never");
    check_gradients("sampled", PADDING_SAMPLED);
}

TEST(lora_has_the_gradients_of_peft)
{
    start_tuning((FinetuneRequest){.lora = true}, "recompute=never");
    assert_int_equal(check_gradients("lora", PADDING_FULL), 2 * (2 * 6 + 2 * 10));
    start_tuning((FinetuneRequest){.lora = true}, "recompute=always");
    check_gradients("lora", PADDING_FULL);
}

static void check_adapted(const char *folder)
{
    Model model;
    assert_ok(model_open(&model, folder, false, (Progress){0}, &error), error);
    assert_near(loss_of(model.network, SMOOTHED(PADDING_FULL), false),
                loss_of(&tuned.trainer.network, SMOOTHED(PADDING_FULL), false), 1e-3);
    model_close(&model);
}

TEST(peft_s_adapter_our_own_and_the_merged_model_all_load_as_the_same_network)
{
    start_tuning((FinetuneRequest){.lora = true}, "recompute=never");
    check_adapted(ADAPTER);
    char *base = realpath(RANDOM_MODEL, NULL);
    assert_int_equal(run_shell("mkdir ours merged && cp '%s'/*.json merged", base).status, 0);
    assert_ok(tuned_write_adapter(&tuned, base, &config, scratch_path("ours"), &error) &&
                  tuned_write_model(&tuned, scratch_path("merged/model.safetensors"), &error),
              error);
    free(base);
    check_adapted(scratch_path("ours"));
    check_adapted(scratch_path("merged"));
}

TEST(recomputing_repeats_the_dropout)
{
    float *gradients[2];
    for (int i = 0; i < 2; i++) {
        start_tuning((FinetuneRequest){0}, i ? "recompute=always" : "recompute=never");
        loss_of(&tuned.trainer.network,
                (Method){{.dropout = 0.3, .sampling = 0.5}, .padding = PADDING_NONE}, true);
        gradients[i] = memcpy(malloc(tuned.trainer.count * sizeof(float)), tuned.trainer.gradients,
                              tuned.trainer.count * sizeof(float));
    }
    assert_near(relative_error(gradients[1], gradients[0], tuned.trainer.count), 0, 1e-6);
    free(gradients[0]);
    free(gradients[1]);
}

/* Compares the slope along the gradient of the last cross-attention's queries with that gradient.
 */
static void check_slope(Method method)
{
    Tensor weight = tuned.trainer.network.decoder.blocks[1].cross.query.weight.values;
    trainer_clear_gradients(&tuned.trainer);
    loss_of(&tuned.trainer.network, method, true);
    float direction[32 * 32];
    double norm = 0, sides[2];
    for (size_t i = 0; i < COUNT_OF(direction); i++) norm += pow(direction[i] = weight.grad[i], 2);
    norm = sqrt(norm);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < COUNT_OF(direction); i++)
            weight.data[i] += (float)((side ? -0.1 : 0.05) * direction[i] / norm);
        sides[side] = loss_of(&tuned.trainer.network, method, true);
    }
    assert_true(norm > 0);
    assert_near((sides[0] - sides[1]) / 0.1, norm, 0.03 * norm);
}

TEST(the_guide_on_the_alignment_heads_has_the_gradient_of_finite_differences)
{
    start_tuning((FinetuneRequest){0}, "recompute=never");
    Method guided = {{.guide_weight = 300, .diagonal_width = 0.4}, .padding = PADDING_SAMPLED};
    assert_true(loss_of(&tuned.trainer.network, guided, false) >
                loss_of(&tuned.trainer.network, (Method){.padding = PADDING_SAMPLED}, false) + 100);
    check_slope(guided);
}

TEST(a_short_context_has_nothing_to_learn_from_a_full_window)
{
    start_tuning((FinetuneRequest){.short_context = true}, "recompute=never");
    Method method = {.padding = PADDING_NONE, .target = example.model->network};
    example.frames = 3000;
    assert_near(loss_of(&tuned.trainer.network, method, false), 0, 0);
    example.frames = 600;
    assert_true(loss_of(&tuned.trainer.network, method, false) > 1e-4);
    check_slope(method);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_are_those_of_transformers_whatever_is_frozen_or_recomputed),
        cmocka_unit_test(a_sample_of_the_padding_acts_as_eight_copies_of_itself),
        cmocka_unit_test(lora_has_the_gradients_of_peft),
        cmocka_unit_test(peft_s_adapter_our_own_and_the_merged_model_all_load_as_the_same_network),
        cmocka_unit_test(recomputing_repeats_the_dropout),
        cmocka_unit_test(the_guide_on_the_alignment_heads_has_the_gradient_of_finite_differences),
        cmocka_unit_test(a_short_context_has_nothing_to_learn_from_a_full_window),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
