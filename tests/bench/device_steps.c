/* Times the CUDA device on generated weights and data: at each of the shapes named, the encoder and
 * Whisper's decoder step; then a training step of the tiny preset.
 *
 *     device_steps [toy] [base] [turbo] [parakeet] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "decode/batch.h"
#include "tests/bench/clock.h"
#include "tests/support/synthetic.h"
#include "train/tasks/recognition/config_file.h"
#include "transcribe/scheduler/placement.h"

enum { BEAM = 5, WINDOWS = 16, TOKENS = 48, TRIALS = 5 };

typedef struct {
    const char *name;
    int mel_bins, width, heads, encoder_layers, decoder_layers, positions, vocabulary;
} Size;

static const Size sizes[] = {
    {"toy", 8, 16, 2, 1, 1, 20, 100},
    {"base", 80, 512, 8, 6, 6, 1500, 51865},
    {"turbo", 128, 1280, 20, 32, 4, 1500, 51866},
};

typedef struct {
    Context context;
    Transformer on_host;
    float *values; /* which all its parameters share, and which stand for the audio too */
    Placement placement;
    const Transformer *network;
    DecoderState states[WINDOWS];
    Batch batch;
} Bench;

static const TransformerConfig parakeet = {
    .mel_bins = 128,
    .width = 1024,
    .vocabulary = 8193,
    .encoder = {24, 8, 4096, .position_kind = POSITIONS_RELATIVE},
    .stem = STEM_SEPARABLE,
    .extra_halvings = 2,
    .stem_channels = 256,
    .convolution_taps = 9,
    .conformer = {true, true, true},
    .ctc = true,
    .head = HEAD_NONE};

static TransformerConfig whisper_of(Size size)
{
    return (TransformerConfig){
        size.mel_bins,
        size.width,
        size.vocabulary,
        {size.encoder_layers, size.heads, 4 * size.width, .positions = size.positions},
        {size.decoder_layers, size.heads, 4 * size.width, .positions = 448},
        .tied_output = true};
}

static bool generate(Bench *bench, TransformerConfig config, Error *error)
{
    size_t count = (size_t)MAX(config.vocabulary, 448) * config.width;
    bench->values = allocate(count, sizeof(float), error);
    if (!bench->values || !transformer_init(&bench->on_host, &config, error)) return false;
    for (size_t i = 0; i < count; i++)
        bench->values[i] = (float)((2 * random_uniform(0, i) - 1) / sqrt(config.width));
    for (size_t i = 0; i < bench->on_host.parameters.count; i++)
        bench->on_host.parameters.items[i].weight->values.data = bench->values;
    Device *device = bench->context.device;
    bench->network = placement_make(&bench->placement, device, &bench->on_host, error);
    bool ok = bench->network && batch_init(&bench->batch, WINDOWS, BEAM, BEAM, error);
    for (int i = 0; ok && config.decoder.layers && i < WINDOWS; i++)
        ok = decoder_state_init(&bench->states[i], device, &config, true, BEAM * TOKENS, error);
    return ok;
}

/* With the decoder's keys and values of the audio. */
static double time_encoder(Bench *bench)
{
    Context *context = &bench->context;
    const TransformerConfig *config = &bench->network->config;
    int frames = STEM_STRIDE * config->encoder.positions;
    double best = INFINITY;
    for (int i = 0; i < WINDOWS; i++) {
        double start = now();
        Tensor mel = op_input(context, bench->values, frames, config->mel_bins);
        Tensor encoded = transformer_encode(context, bench->network, mel,
                                            &(Sequences){1, (int[]){0, frames}}, NULL);
        transformer_store_cross_kv(context, bench->network, encoded, bench->states[i].cross_kvs);
        context->device->own_memory->wait(context->device);
        best = fmin(best, now() - start);
        context_reset(context);
    }
    return best;
}

static double time_step(Bench *bench, int windows)
{
    Batch *batch = &bench->batch;
    double start = now();
    for (int step = 0; step < TOKENS; step++) {
        batch_clear(batch);
        for (int i = 0; i < windows; i++) {
            if (!step) decoder_state_rewind(&bench->states[i]);
            batch_add_window(batch, &bench->states[i], (AttentionConstraint){0});
            for (int b = 0; b < BEAM; b++)
                batch_add_query(batch, batch_add_token(batch, b, step, step + b))->wanted =
                    BEAM + 1;
        }
        batch_run(batch, &bench->context, bench->network, NULL);
    }
    return (now() - start) / TOKENS;
}

/* A minute of speech, which is what the scheduler waits for. */
static void time_parakeet(Bench *bench, Buffer *figures)
{
    enum { FRAMES = 3000 };
    Context *context = &bench->context;
    double best = INFINITY;
    for (int i = 0; i < TRIALS; i++) {
        double start = now();
        transformer_encode(context, bench->network,
                           op_input(context, bench->values, 2 * FRAMES, parakeet.mel_bins),
                           &(Sequences){2, (int[]){0, FRAMES, 2 * FRAMES}}, NULL);
        context->device->own_memory->wait(context->device);
        best = fmin(best, now() - start);
        context_reset(context);
    }
    buffer_printf(figures, "encoder %.2f ms for 2 windows", 1e3 * best);
}

static void time_whisper(Bench *bench, Buffer *figures)
{
    double encoder = time_encoder(bench), one = time_step(bench, 1);
    double all = time_step(bench, WINDOWS);
    buffer_printf(figures,
                  "encoder %.2f ms; step at beam %d, %.3f ms for 1 window and %.3f ms for %d",
                  1e3 * encoder, BEAM, 1e3 * one, 1e3 * all, WINDOWS);
}

static bool find_shape(const char *name, TransformerConfig *config, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        *config = whisper_of(sizes[i]);
        if (strcmp(sizes[i].name, name) == 0) return true;
    }
    *config = parakeet;
    return strcmp(name, "parakeet") == 0 ||
           FAIL(error, ASR_ERROR_USAGE, "'%s' is not toy, base, turbo or parakeet", name);
}

static bool time_inference(const char *name, Error *error)
{
    TransformerConfig config;
    if (!find_shape(name, &config, error)) return false;
    Device *device = device_open((DeviceChoice){.kind = DEVICE_CUDA}, error);
    Bench bench = {.context = {.device = device, .quantized = true}};
    bool ok = device && generate(&bench, config, error);
    if (ok) {
        Buffer figures = {0};
        (config.decoder.layers ? time_whisper : time_parakeet)(&bench, &figures);
        ok = context_ok(&bench.context);
        *error = bench.context.error;
        if (ok) printf("%s on %s: %s\n", name, device->name, buffer_text(&figures));
        buffer_free(&figures);
    }
    for (int i = 0; i < WINDOWS; i++) decoder_state_free(&bench.states[i]);
    batch_free(&bench.batch);
    placement_free(&bench.placement);
    transformer_free(&bench.on_host);
    free(bench.values);
    context_free(&bench.context);
    device_free(device);
    return ok;
}

static bool time_training(Error *error)
{
    TrainConfig config;
    if (!train_config_load(&config, "tiny", NULL, 0, error)) return false;
    TransformerConfig *network = &config.model.network;
    network->vocabulary = 32;
    Trainer trainer;
    bool ok = trainer_declare(&trainer, network, (DeviceChoice){.kind = DEVICE_CUDA}, error) &&
              trainer_allocate(&trainer, 0, 0, error);
    Examples batch =
        synthetic_batch(network, 0, 4, (int[]){350, 450, 550, 650}, (int[]){45, 60, 70, 85});
    double best = INFINITY;
    for (int i = 0; ok && i < TRIALS; i++) {
        Losses losses = {0};
        double start = now();
        ok = objective_accumulate(&trainer, &config.objective, &batch, i, &losses, error);
        if (ok) trainer_update(&trainer, &config.loop.adam, losses.targets);
        ok = ok && device_wait(trainer.context.device, error);
        best = fmin(best, now() - start);
    }
    if (ok) printf("training the tiny preset: %.2f ms for 20 s of audio\n", 1e3 * best);
    synthetic_batch_free(&batch);
    trainer_free(&trainer);
    return ok;
}

int main(int count, char **words)
{
    Error error;
    bool ok = true;
    for (int i = 1; ok && i < count; i++) ok = time_inference(words[i], &error);
    ok = ok && time_training(&error);
    if (!ok) fprintf(stderr, "device_steps: %s\n", error.message);
    return !ok;
}
