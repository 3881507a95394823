/* The decoder with a cache, against the same decoder with teacher forcing. */
#include "tests/support/models.h"

enum { BEAMS = 3, PROMPT = 4, STEPS = 12, LENGTH = PROMPT + STEPS, VOCABULARY = 1868 };

/* Beams that take random parents and random tokens. */
typedef struct {
    DecoderState state;
    int32_t tokens[BEAMS][LENGTH];
    uint64_t seed;
} Beams;

static Tensor encode(Context *context, const Transformer *network, uint64_t seed)
{
    Tensor mel = signal_input(context, 80, 3000);
    for (int i = 0; i < mel.rows * mel.cols; i++) mel.data[i] += random_value(seed, i % 997);
    return transformer_encode(context, network, mel, &(Sequences){1, (int[]){0, mel.rows}}, NULL);
}

static void beams_open(Beams *beams, Context *context, const Model *model, uint64_t seed)
{
    Error error;
    *beams = (Beams){.seed = seed};
    assert_ok(decoder_state_init(&beams->state, context->device, &model->network->config,
                                 model->quantized, PROMPT + BEAMS * STEPS, &error),
              error);
    transformer_store_cross_kv(context, model->network, encode(context, model->network, seed),
                               beams->state.cross_kvs);
    for (int i = 0; i < PROMPT; i++) beams->tokens[0][i] = random_below(seed, i, VOCABULARY);
}

/* Step 0 feeds the prompt. */
static void beams_feed(Beams *beams, Batch *batch, int step)
{
    batch_add_window(batch, &beams->state, (AttentionConstraint){0});
    if (!step) {
        for (int i = 0; i < PROMPT; i++) batch_add_token(batch, 0, i, beams->tokens[0][i]);
        return;
    }
    Beams before = *beams;
    uint64_t key = random_mix(beams->seed, step);
    int parents[BEAMS], position = PROMPT + step - 1;
    for (int b = 0; b < BEAMS; b++) {
        parents[b] = step == 1 ? 0 : random_below(key, b, BEAMS);
        memcpy(beams->tokens[b], before.tokens[parents[b]], sizeof beams->tokens[b]);
        beams->tokens[b][position] = random_below(key, BEAMS + b, VOCABULARY);
    }
    decoder_state_reorder(&beams->state, parents, BEAMS, position);
    for (int b = 0; b < BEAMS; b++) batch_add_token(batch, b, position, beams->tokens[b][position]);
}

/* Returns the last step's logits, BEAMS rows a window. Window w starts w steps early. */
static Tensor decode(Context *context, const Model *model, Beams *windows, int count)
{
    Error error;
    Batch batch;
    Tensor logits = {0};
    assert_ok(batch_init(&batch, count, PROMPT, 0, &error), error);
    for (int step = 1 - count; step <= STEPS - count; step++) {
        batch_clear(&batch);
        for (int w = 0; w < count; w++) {
            if (step + w >= 0) beams_feed(&windows[w], &batch, step + w);
        }
        DecoderInput input = {{batch.window_count, batch.offsets},
                              batch.tokens,
                              batch.positions,
                              .views = batch.views,
                              .cross_kvs = batch.cross_kvs};
        Tensor states = transformer_decode(context, model->network, &input);
        logits = transformer_logits(context, model->network, states, NULL, 0);
    }
    batch_free(&batch);
    for (int w = 0; w < count; w++) decoder_state_free(&windows[w].state);
    return logits;
}

static void assert_near_teacher_forcing(bool quantized, double tolerance)
{
    const Model *model = random_whisper(quantized);
    const Transformer *exact = random_whisper(false)->network;
    Context context = context_open(2, quantized), floats = context_open(1, false);
    Beams windows[2];
    for (int w = 0; w < 2; w++) beams_open(&windows[w], &context, model, w);
    Tensor cached = decode(&context, model, windows, 2);
    for (int w = 0; w < 2; w++) {
        Tensor encoded = encode(&floats, exact, w);
        int length = LENGTH - 2 + w;
        for (int b = 0; b < BEAMS; b++) {
            Tensor forced =
                forced_logits(&floats, exact, encoded, (Sequences){1, (int[]){0, encoded.rows}},
                              windows[w].tokens[b], (Sequences){1, (int[]){0, length}});
            assert_near(relative_error(tensor_row(cached, w * BEAMS + b),
                                       tensor_row(forced, length - 1), VOCABULARY),
                        0, tolerance);
        }
    }
    context_close(&context);
    context_close(&floats);
}

TEST(cached_logits_match_teacher_forcing_after_reorders)
{
    assert_near_teacher_forcing(false, 1e-5);
}

TEST(int8_is_near_f32)
{
    assert_near_teacher_forcing(true, 0.02);
}

TEST(int8_has_the_same_bits_for_any_batch_and_thread_count)
{
    const Model *model = random_whisper(true);
    static float alone[BEAMS * VOCABULARY];
    const int runs[][2] = {{1, 1}, {1, 3}, {2, 5}, {5, 1}, {7, 2}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        Context context = context_open(runs[i][0], true);
        Beams windows[5];
        int count = runs[i][1];
        /* The last window has seed 0, and always takes the same number of steps. */
        for (int w = 0; w < count; w++) beams_open(&windows[w], &context, model, count - 1 - w);
        const float *last =
            tensor_row(decode(&context, model, windows, count), (count - 1) * BEAMS);
        if (!i) memcpy(alone, last, sizeof alone);
        assert_memory_equal(last, alone, sizeof alone);
        context_close(&context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cached_logits_match_teacher_forcing_after_reorders),
        cmocka_unit_test(int8_is_near_f32),
        cmocka_unit_test(int8_has_the_same_bits_for_any_batch_and_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
