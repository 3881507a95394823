/* Parakeet's losses and gradients, against what tests/reference/parakeet_tuning.py stored from
 * transformers and PEFT. */
#include "models/layers/tdt.h"
#include "models/registry/registry.h"
#include "tests/support/expected.h"
#include "tests/support/parakeets.h"
#include "train/tasks/finetune/utterances.h"

#define EXPECTED "tests/fixtures/parakeet-tuning-expected.safetensors"
#define ADAPTER "tests/fixtures/parakeet-lora"

static WeightFiles files;
static FinetuneConfig config;
static TunedNetwork tuned;
static Error error;

static int tear_down(void **state)
{
    (void)state;
    tuned_free(&tuned);
    weight_files_close(&files);
    return 0;
}

/* Adapters take the factors that PEFT made. */
static void start_tuning(ParakeetKind kind, FinetuneRequest request, char *key, char *other)
{
    tear_down(NULL);
    const Model *model = random_parakeet(kind, true);
    assert_ok(finetune_config_load(&config, &request,
                                   (char *[]){key, other, "lora_rank=2", "lora_alpha=3"},
                                   request.lora ? 4 : 2, &error) &&
                  finetune_config_complete(&config, &request, model, 1, NULL, &error) &&
                  model_files_open(&files, parakeet_folder(kind), (Progress){0}, &error) &&
                  tuned_init(&tuned, model, &files, &request, &config, 2, &error),
              error);
    SafetensorsFile factors;
    assert_ok(safetensors_open(&factors, ADAPTER "/" ADAPTER_WEIGHTS, &error), error);
    const ParameterList *list = &tuned.trainer.network.parameters;
    for (const Parameter *one = list->items; one < list->items + list->count; one++) {
        char name[128];
        snprintf(name, sizeof name, ADAPTER_PREFIX "%s", parameter_bare_name(one->name));
        const StoredTensor *stored = safetensors_find(&factors, name);
        if (stored) stored_tensor_read(stored, 0, stored->count, one->weight->values.data);
    }
    safetensors_close(&factors);
}

/* Of the reference's three utterances, in one pass. */
static float loss_of(const Transformer *network, bool recording)
{
    static const int frames[] = {0, 301, 338, 428}, texts[] = {0, 8, 13, 14};
    int32_t end = tuned.original->tokens.blank;
    const int32_t targets[] = {14, 40, 40, 21, 55, 17, 33, end, 20, 31, 45, 19, end, end};
    Context *context = &tuned.trainer.context;
    context->recording = false;
    Tensor mel = context_tensor(context, frames[3], network->config.mel_bins, false);
    for (int s = 0; s < 3; s++) {
        int count = frames[s + 1] - frames[s];
        for (int i = 0; i < count * mel.cols; i++)
            tensor_row(mel, frames[s])[i] = random_value(count, i);
    }
    Encoding below =
        transformer_encode_below(context, network, mel, (Sequences){3, frames}, tuned.first_block);
    context->recording = recording;
    Losses losses = {0};
    utterances_add_loss(context, network,
                        transformer_encode_from(context, network, below, tuned.first_block),
                        targets, (Sequences){3, texts}, end, &losses);
    assert_ok(trainer_end_pass(context, &error), error);
    assert_int_equal(losses.skipped, 0);
    return (float)losses.total;
}

/* Returns how many parameters have a gradient. */
static int check_gradients(const char *kind)
{
    char name[128];
    snprintf(name, sizeof name, "%s.loss", kind);
    assert_expected(EXPECTED, name, &(float){loss_of(&tuned.trainer.network, true)}, 1, 0, 1e-4);
    const ParameterList *list = &tuned.trainer.network.parameters;
    int count = 0;
    for (const Parameter *one = list->items; one < list->items + list->count; one++) {
        Tensor values = one->weight->values;
        if (!values.grad) continue;
        snprintf(name, sizeof name, "%s.%s", kind, parameter_bare_name(one->name));
        assert_expected(EXPECTED, name, values.grad, values.rows * values.cols, 1e-4, 2e-3);
        count++;
    }
    return count;
}

TEST(each_head_has_the_loss_and_gradients_of_pytorch)
{
    static const struct {
        const char *name;
        int parameters;
    } kinds[] = {[PARAKEET_TDT] = {"tdt", 2 * 26 + 15}, {"rnnt", 36 + 11}, {"ctc", 2 * 36 + 2}};
    for (ParakeetKind kind = 0; kind < PARAKEET_KINDS; kind++) {
        start_tuning(kind, (FinetuneRequest){.freeze = "none"}, "precision=f32", "layers=0");
        assert_int_equal(check_gradients(kinds[kind].name), kinds[kind].parameters);
    }
}

TEST(chosen_layers_have_the_same_gradients_and_the_rest_none)
{
    start_tuning(PARAKEET_TDT, (FinetuneRequest){0}, "precision=f32", "layers=1");
    assert_int_equal(tuned.first_block, 1);
    assert_int_equal(check_gradients("tdt"), 26);
    start_tuning(PARAKEET_TDT, (FinetuneRequest){.freeze = "encoder"}, "precision=f32", "seed=1");
    assert_int_equal(tuned.first_block, 2);
    assert_int_equal(check_gradients("tdt"), 15);
}

TEST(lora_has_the_gradients_of_peft_with_or_without_recomputing)
{
    for (int i = 0; i < 2; i++) {
        start_tuning(PARAKEET_TDT, (FinetuneRequest){.lora = true}, "precision=f32",
                     i ? "recompute=always" : "recompute=never");
        assert_int_equal(check_gradients("lora"), 2 * 8 * 2);
    }
}

TEST(frozen_matrices_in_int8_have_no_floats_and_give_nearly_the_same_gradient)
{
    float *gradients[2];
    size_t floats[2];
    for (int i = 0; i < 2; i++) {
        start_tuning(PARAKEET_TDT, (FinetuneRequest){.lora = true},
                     i ? "precision=int8" : "precision=f32", "seed=1");
        loss_of(&tuned.trainer.network, true);
        size_t size = tuned.trainer.count * sizeof(float);
        gradients[i] = memcpy(malloc(size), tuned.trainer.gradients, size);
        floats[i] = tuned.trainer.frozen_count;
    }
    assert_true(floats[1] < floats[0] / 4);
    assert_near(relative_error(gradients[1], gradients[0], tuned.trainer.count), 0, 0.15);
    free(gradients[0]);
    free(gradients[1]);
}

TEST(peft_s_adapter_our_own_and_the_merged_model_all_have_peft_s_loss)
{
    start_tuning(PARAKEET_TDT, (FinetuneRequest){.lora = true}, "precision=int8", "seed=1");
    char *base = realpath(RANDOM_PARAKEET_TDT, NULL);
    assert_int_equal(run_shell("mkdir ours merged && cp '%s'/*.json merged", base).status, 0);
    assert_ok(tuned_write_adapter(&tuned, base, &config, scratch_path("ours"), &error) &&
                  tuned_write_model(&tuned, scratch_path("merged/model.safetensors"), &error),
              error);
    free(base);
    for (int i = 0; i < 3; i++) {
        Model model;
        const char *folder = i ? scratch_path(i == 1 ? "ours" : "merged") : ADAPTER;
        assert_ok(model_open(&model, folder, false, (Progress){0}, &error), error);
        assert_expected(EXPECTED, "lora.loss", &(float){loss_of(model.network, false)}, 1, 0, 1e-4);
        model_close(&model);
    }
}

/* With a vocabulary this large, the lattice takes several strips. Every logit is 0, so the loss
 * follows from the count of paths. */
TEST(a_lattice_of_many_strips_is_summed_whole_and_a_text_that_cannot_fit_is_skipped)
{
    enum { VOCABULARY = 1 << 16, FRAMES = 20, TOKENS = 3 };
    Context context = context_open(2, false);
    Linear output = {.weight.values = op_zeros(&context, VOCABULARY + 1, 1)};
    const int32_t targets[] = {1, 2, 3, 0, 1, 2, 3, 0};
    TdtProblem problem = {{op_zeros(&context, FRAMES + TOKENS, 1),
                           op_zeros(&context, 8, 1),
                           {2, (int[]){0, FRAMES, FRAMES + TOKENS}},
                           {2, (int[]){0, 4, 8}},
                           targets,
                           0,
                           &output},
                          (int[]){1},
                          1};
    TdtLoss result = op_tdt_loss(&context, &problem, 1);
    assert_ok(context_ok(&context), context.error);
    /* Each frame writes one symbol, and the last a blank. */
    double paths = (FRAMES - 1) * (FRAMES - 2) * (FRAMES - 3) / 6.0;
    assert_near(result.loss, FRAMES * log(VOCABULARY) - log(paths), 1e-3);
    assert_int_equal(result.skipped, 1);
    context_close(&context);
}

int main(void)
{
    use_scratch_cache();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_head_has_the_loss_and_gradients_of_pytorch),
        cmocka_unit_test(chosen_layers_have_the_same_gradients_and_the_rest_none),
        cmocka_unit_test(lora_has_the_gradients_of_peft_with_or_without_recomputing),
        cmocka_unit_test(frozen_matrices_in_int8_have_no_floats_and_give_nearly_the_same_gradient),
        cmocka_unit_test(peft_s_adapter_our_own_and_the_merged_model_all_have_peft_s_loss),
        cmocka_unit_test(
            a_lattice_of_many_strips_is_summed_whole_and_a_text_that_cannot_fit_is_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
