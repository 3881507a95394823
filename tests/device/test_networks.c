/* Whole networks on the CUDA device, against the CPU. */
#include "models/layers/tdt.h"
#include "models/vad/vad.h"
#include "tests/support/cases.h"
#include "tests/support/parakeets.h"
#include "tests/support/trials.h"
#include "train/loop/host_copy.h"
#include "train/tasks/recognition/config_file.h"
#include "transcribe/scheduler/placement.h"

enum { UPDATES = 2 };

typedef struct {
    double losses[UPDATES];
    float *gradients, *changes; /* of the first batch, and over all the updates */
    size_t count;
} Outcome;

static float *read_array(Trainer *trainer, const float *array)
{
    Device *device = trainer->context.device;
    float *copy = malloc(trainer->count * sizeof *copy);
    device->table->copy(device, copy, array, trainer->count * sizeof *copy);
    return copy;
}

static Outcome learn(const TrainConfig *config, DeviceChoice device)
{
    Error error;
    Trainer trainer;
    const TransformerConfig *network = &config->model.network;
    assert_ok(trainer_declare(&trainer, network, device, &error) &&
                  trainer_allocate(&trainer, 0, 0, &error) &&
                  trainer_map(&trainer, HOST_WRITE, &error),
              error);
    synthetic_parameters(&trainer);
    assert_ok(trainer_unmap(&trainer, HOST_WRITE, true, &error), error);
    trainer.context.recomputes = true;
    Outcome outcome = {.count = trainer.count};
    float *first = read_array(&trainer, trainer.values);
    for (int i = 0; i < UPDATES; i++) {
        Examples batch = synthetic_batch(network, i, 3, (int[]){45, 9, 1}, (int[]){5, 6, 0});
        Losses losses = accumulate(&trainer, &config->objective, &batch, i);
        synthetic_batch_free(&batch);
        outcome.losses[i] = losses.total;
        if (!i) outcome.gradients = read_array(&trainer, trainer.gradients);
        assert_true(isfinite(trainer_update(&trainer, &config->loop.adam, losses.targets)));
    }
    outcome.changes = read_array(&trainer, trainer.values);
    for (size_t i = 0; i < trainer.count; i++) outcome.changes[i] -= first[i];
    free(first);
    trainer_free(&trainer);
    return outcome;
}

static void free_outcome(Outcome outcome)
{
    free(outcome.gradients);
    free(outcome.changes);
}

static void assert_learns_alike(const TrainConfig *config, bool exact)
{
    use_test_plugin();
    Outcome cpu = learn(config, (DeviceChoice){.threads = 1});
    Outcome gpu = learn(config, (DeviceChoice){DEVICE_CUDA, .exact = exact});
    for (int i = 0; i < UPDATES; i++)
        assert_near(gpu.losses[i] / cpu.losses[i], 1, exact ? 1e-4 : 0.02);
    double error = relative_error(gpu.gradients, cpu.gradients, cpu.count);
    assert_near(error, 0, exact ? 1e-4 : 0.05);
    assert_true(exact || error > 1e-4);
    assert_near(relative_error(gpu.changes, cpu.changes, cpu.count), 0, exact ? 2e-3 : 0.2);
    free_outcome(cpu);
    free_outcome(gpu);
}

TEST(updates_match_in_floats)
{
    const char *names[] = {"everything_pre_norm",  "everything_post_norm", "everything_monotonic",
                           "everything_conformer", "guided_location",      "stops_taught_by_ctc"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_learns_alike(&case_named(names[i])->config, true);
}

TEST(the_tiny_preset_learns_in_16_bits_with_guided_and_monotonic_attention)
{
    for (int monotonic = 0; monotonic < 2; monotonic++) {
        char attention[32], guide[] = "guide=diagonal";
        snprintf(attention, sizeof attention, "attention=%s", monotonic ? "chunk" : "ordinary");
        Error error;
        TrainConfig config;
        assert_ok(train_config_load(&config, "tiny", (char *[]){attention, guide}, 2, &error),
                  error);
        config.model.network.vocabulary = 30;
        /* The shim is slow, and the blocks are all alike. */
        if (!use_test_plugin()) config.model.network.encoder.layers = 1;
        config.loop.adam.learning_rate = 1e-4;
        config.loop.adam.epsilon = 1e-4;
        assert_learns_alike(&config, false);
    }
}

/* ---- Inference ---- */

enum { TOKENS = 6 };

static float *whisper_logits(const Model *model, Device *device)
{
    Error error;
    Placement placement = {0};
    const Transformer *network = placement_make(&placement, device, model->network, &error);
    assert_ok(network, error);
    enum { FRAMES = 150 };
    Context context = {.device = device, .quantized = device->own_memory && !device->exact};
    float *mel = random_values(1, (size_t)FRAMES * network->config.mel_bins);
    Sequences frames = {1, (int[]){0, FRAMES}};
    Tensor encoded = transformer_encode(&context, network,
                                        op_input(&context, mel, FRAMES, network->config.mel_bins),
                                        &frames, NULL);
    Tensor logits =
        forced_logits(&context, network, encoded, frames, (int32_t[TOKENS]){261, 5, 1867, 0, 5, 99},
                      (Sequences){1, (int[]){0, TOKENS}});
    const float *values = op_output(&context, logits);
    assert_ok(values, context.error);
    float *copy = memcpy(malloc(tensor_size(logits)), values, tensor_size(logits));
    free(mel);
    placement_free(&placement);
    context_close(&context);
    return copy;
}

TEST(whisper_is_placed_from_floats_or_from_int8)
{
    Error error;
    const Model *floats = random_whisper(false);
    size_t count = (size_t)TOKENS * floats->network->config.vocabulary;
    float *expected = whisper_logits(floats, cpu_device_create(1, &error));
    const double tolerances[] = {1e-5, 0.02, 0.06};
    for (int i = 0; i < 3; i++) {
        float *logits = whisper_logits(random_whisper(i == 2), open_cuda(i == 0));
        assert_near(relative_error(logits, expected, count), 0, tolerances[i]);
        free(logits);
    }
    free(expected);
}

/* The joint's logits after one token, for a TDT, and else CTC's. */
static float *parakeet_logits(const Model *model, Device *device, size_t *count)
{
    Error error;
    Placement placement = {0};
    const Transformer *network = placement_make(&placement, device, model->network, &error);
    assert_ok(network, error);
    enum { FRAMES = 230 };
    Context context = {.device = device};
    int bins = network->config.mel_bins;
    float *mel = random_values(1, (size_t)FRAMES * bins);
    Tensor x = transformer_encode(&context, network, op_input(&context, mel, FRAMES, bins),
                                  &(Sequences){2, (int[]){0, 201, FRAMES}}, NULL);
    if (network->config.ctc) {
        x = transformer_ctc_logits(&context, network, x);
    } else {
        PredictorState state = {0};
        for (int i = 0; i < network->config.tdt.layers; i++)
            state.hidden[i] = state.cells[i] = op_zeros(&context, 3, network->config.tdt.width);
        Tensor text = tdt_predict(&context, network, (int32_t[]){5, 40, 7}, &state);
        x = tdt_join(&context, network, tdt_project_audio(&context, network, x),
                     (int32_t[]){0, 25, 28}, text);
    }
    const float *values = op_output(&context, x);
    assert_ok(values, context.error);
    float *copy = memcpy(malloc(tensor_size(x)), values, tensor_size(x));
    *count = (size_t)x.rows * x.cols;
    free(mel);
    placement_free(&placement);
    context_close(&context);
    return copy;
}

TEST(parakeet_is_placed_from_floats_or_from_int8)
{
    for (ParakeetKind kind = PARAKEET_TDT; kind <= PARAKEET_CTC; kind += PARAKEET_CTC) {
        Error error;
        size_t count = 0;
        float *expected =
            parakeet_logits(random_parakeet(kind, false), cpu_device_create(1, &error), &count);
        for (int packed = 0; packed < 2; packed++) {
            float *logits =
                parakeet_logits(random_parakeet(kind, packed), open_cuda(!packed), &count);
            assert_near(relative_error(logits, expected, count), 0, packed ? 0.1 : 2e-5);
            free(logits);
        }
        free(expected);
    }
}

TEST(the_speech_detector_gives_the_same)
{
    enum { FRAMES = 120 };
    Error error;
    Transformer detector;
    assert_ok(vad_open(&detector, &error), error);
    MelFrames mel = signal_frames(VAD_BINS);
    Context cpu = context_open(1, false), gpu = {.device = open_cuda(false)};
    Placement placement = {0};
    const Transformer *placed = placement_make(&placement, gpu.device, &detector, &error);
    assert_ok(placed, error);
    const float *expected = vad_probabilities(&cpu, &detector, mel.values, FRAMES);
    const float *on_gpu = vad_probabilities(&gpu, placed, mel.values, FRAMES);
    assert_ok(on_gpu, gpu.error);
    assert_near(relative_error(on_gpu, expected, FRAMES), 0, 0.05);
    placement_free(&placement);
    context_close(&gpu);
    context_close(&cpu);
    transformer_free(&detector);
}

TEST(an_op_that_a_device_lacks_is_refused_by_name_if_the_model_needs_it)
{
    Error error;
    Device *whole = open_cuda(false), lacking = *whole;
    DeviceTable table = *whole->table;
    table.chunk_backward = NULL;
    lacking.table = &table;
    assert_ok(placement_check_ops(&lacking, &case_named("hard")->config.model.network, &error),
              error);
    assert_false(placement_check_ops(&lacking, &case_named("chunk")->config.model.network, &error));
    assert_contains(error.message, "lacks the op 'chunk'");
    device_free(whole);
}

int main(void)
{
    use_scratch_cache();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_match_in_floats),
        cmocka_unit_test(the_tiny_preset_learns_in_16_bits_with_guided_and_monotonic_attention),
        cmocka_unit_test(whisper_is_placed_from_floats_or_from_int8),
        cmocka_unit_test(parakeet_is_placed_from_floats_or_from_int8),
        cmocka_unit_test(the_speech_detector_gives_the_same),
        cmocka_unit_test(an_op_that_a_device_lacks_is_refused_by_name_if_the_model_needs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
