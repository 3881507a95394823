#include "tests/support/gradients.h"
#include "tests/support/numbers.h"

#include "models/voice/autoregressive.h"
#include "ops/regression.h"
#include "train/loop/trainer.h"
#include "train/tasks/voice/alignment_search.h"
#include "train/tasks/voice/objective.h"

enum { MOST_FRAMES = 9 };

/* Each bit of `moves` says whether the frame after it goes on to the next token. */
static double best_by_brute_force(const float *scores, int frames, int tokens)
{
    double best = -INFINITY;
    for (unsigned moves = 0; moves < 1U << (frames - 1); moves++) {
        if (__builtin_popcount(moves) != tokens - 1) continue;
        double sum = 0;
        for (int t = 0, token = 0; t < frames; token += (int)(moves >> t++ & 1))
            sum += scores[t * tokens + token];
        best = fmax(best, sum);
    }
    return best;
}

TEST(alignment_search_finds_the_best_of_all_paths)
{
    for (int trial = 0; trial < 400; trial++) {
        int frames = 1 + trial % MOST_FRAMES, tokens = 1 + random_below(trial, 0, frames);
        float *scores = random_values(trial, (size_t)frames * tokens),
              copy[MOST_FRAMES * MOST_FRAMES];
        memcpy(copy, scores, sizeof *scores * frames * tokens);
        int durations[MOST_FRAMES], t = 0;
        alignment_search(copy, frames, tokens, durations);
        double sum = 0;
        for (int token = 0; token < tokens; token++) {
            assert_in_range(durations[token], 1, frames - t);
            for (int i = 0; i < durations[token]; i++) sum += scores[t++ * tokens + token];
        }
        assert_int_equal(t, frames);
        assert_near(sum, best_by_brute_force(scores, frames, tokens), 1e-5);
        free(scores);
    }
}

TEST(the_prior_alone_shares_frames_evenly_and_nan_still_gives_a_path)
{
    float scores[12 * 4] = {0};
    int durations[4];
    alignment_add_prior(scores, 12, 4, 1);
    alignment_search(scores, 12, 4, durations);
    assert_memory_equal(durations, ((int[]){3, 3, 3, 3}), sizeof durations);
    for (size_t i = 0; i < COUNT_OF(scores); i++) scores[i] = NAN;
    alignment_search(scores, 12, 4, durations);
    assert_memory_equal(durations, ((int[]){1, 1, 1, 9}), sizeof durations);
}

static Tensor regress(Context *context, const Tensor *inputs, const void *settings)
{
    Regression kind = *(const Regression *)settings;
    float targets[6];
    for (int i = 0; i < 6; i++) {
        targets[i] = (float)(1 + i);
        if (i % 2 && kind != REGRESSION_POISSON) targets[i] = kind == REGRESSION_LOGISTIC ? 0 : -2;
    }
    return with_loss(context, inputs[0],
                     0.5 * op_regression(context, inputs[0], targets, kind, 0.5f));
}

TEST(regression_gradients_match_finite_differences)
{
    for (Regression kind = REGRESSION_ABSOLUTE; kind <= REGRESSION_LOGISTIC; kind++)
        assert_gradients((GradientCheck){regress, &kind, {{2, 3}}});
}

/* ---- Whole networks ---- */

enum { FRAMES = 23 };

typedef struct {
    VoiceConfig config;
    VoiceNetwork network;
    Trainer trainer;
    VoiceObjective objective;
    SpeechFrame frames[FRAMES];
} Toy;

static const int32_t tokens[] = {0, 2, 3, 1, 4, 0, 0, 4, 2, 0};

static Toy *toy_create(int design, int guide)
{
    Error error;
    Toy *toy = calloc(1, sizeof *toy);
    assert_non_null(toy);
    toy->config = (VoiceConfig){
        {design, 8, 12, 3, 1, 1, 2, 2}, .pauses = 2, .pitch_mean = 5, .frames_per_token = 12};
    for (char symbol = 0; symbol < 5; symbol++)
        interner_add(&toy->config.symbols, &symbol, 1, &error);
    /* The prior is strong enough that no small change moves the path. */
    toy->objective =
        (VoiceObjective){.prior_updates = 1, .guide = guide, .guide_weight = 1, .guide_width = 0.2};
    voice_cosine_basis(toy->objective.basis);
    for (int i = 0; i < FRAMES * FRAME_VALUES; i++) ((float *)toy->frames)[i] = random_value(3, i);
    for (int t = 0; t < FRAMES; t++) toy->frames[t].voicing = (float)(t % 2);
    assert_ok(voice_network_declare(&toy->network, &toy->config, &error) &&
                  trainer_open(&toy->trainer, &toy->network.parameters,
                               (DeviceChoice){.threads = 1}, &error) &&
                  trainer_allocate(&toy->trainer, 0, 1, &error),
              error);
    /* A ReLU whose inputs are all 0 would sit on its corner. */
    for (size_t i = 0; i < toy->trainer.count; i++)
        toy->trainer.values[i] += 0.2f * random_value(4, i);
    return toy;
}

static void toy_free(Toy *toy)
{
    trainer_free(&toy->trainer);
    voice_network_free(&toy->network);
    voice_config_free(&toy->config);
    free(toy);
}

static double loss_of(Toy *toy, bool backward)
{
    Error error;
    Context *context = &toy->trainer.context;
    VoiceBatch batch = {
        {tokens, {2, (const int[]){0, 6, 10}}}, toy->frames, {2, (const int[]){0, 14, FRAMES}}};
    Losses losses = {0};
    context->recording = backward;
    context->random_key = 1;
    voice_objective(context, &toy->network, &toy->objective, &batch, 0, &losses, NULL);
    if (backward) context_backward(context);
    assert_ok(trainer_end_pass(context, &error), error);
    return losses.total;
}

/* Along the gradient of each parameter in turn, the loss must rise by that gradient's length. */
static void assert_slopes(int design, int guide, int left_out)
{
    Toy *toy = toy_create(design, guide);
    /* The prosody's loss is kept from the encoder on purpose, so its predictions are made constant.
     */
    for (int i = 0; design == DESIGN_PARALLEL && i < 8; i++)
        toy->network.parallel.duration.weight.values.data[i] =
            toy->network.parallel.pitch.weight.values.data[i] = 0;
    loss_of(toy, true);
    const ParameterList *list = &toy->network.parameters;
    int checked = 0;
    for (const Parameter *one = list->items; one < list->items + list->count; one++) {
        Tensor values = one->weight->values;
        int count = values.rows * values.cols;
        double length = 0, step = 2e-3, losses[2];
        for (int i = 0; i < count; i++) length = hypot(length, values.grad[i]);
        if (length < 1e-4) continue;
        for (int side = 0; side < 3; side++) {
            for (int i = 0; i < count; i++)
                values.data[i] += (float)((side == 1 ? -2 : 1) * step * values.grad[i] / length);
            if (side < 2) losses[side] = loss_of(toy, false);
        }
        double slope = (losses[0] - losses[1]) / (2 * step);
        if (!(fabs(slope - length) < 0.02 * length + 3e-3))
            fail_msg("%s: the slope is %g, and the gradient's length %g", one->name, slope, length);
        checked++;
    }
    assert_int_equal(list->count - checked, left_out);
    toy_free(toy);
}

TEST(each_designs_gradient_matches_finite_differences)
{
    enum { PROSODY_BLOCKS = 16, ALIGNER = 7 }; /* parameters with no gradient */
    assert_slopes(DESIGN_PARALLEL, VOICE_GUIDE_NONE, PROSODY_BLOCKS);
    assert_slopes(DESIGN_AUTOREGRESSIVE, VOICE_GUIDE_DIAGONAL, ALIGNER);
    assert_slopes(DESIGN_AUTOREGRESSIVE, VOICE_GUIDE_PATH, 0);
}

static Buffer speak(Toy *toy, float stop, int count)
{
    Buffer frames = {0};
    toy->network.autoregressive.stop.bias.values.data[0] = stop;
    autoregressive_speak(&toy->trainer.context, &toy->network,
                         (VoiceTexts){tokens, {1, (const int[]){0, count}}}, false, &frames);
    assert_ok(context_ok(&toy->trainer.context), toy->trainer.context.error);
    return frames;
}

TEST(speaking_a_step_at_a_time_agrees_with_teacher_forcing)
{
    Toy *toy = toy_create(DESIGN_AUTOREGRESSIVE, VOICE_GUIDE_NONE);
    Buffer spoken = speak(toy, -100, 3); /* so few that the window hides none */
    int steps = (int)(spoken.size / sizeof(SpeechFrame) / 2);
    assert_in_range(steps, 12, 36);
    /* Each pass makes one more step right. */
    SpeechFrame previous[36] = {0};
    Context *context = &toy->trainer.context;
    TextMemory memory = autoregressive_remember(context, &toy->network,
                                                (VoiceTexts){tokens, {1, (const int[]){0, 3}}});
    for (int step = 0; step < steps; step++) {
        DecoderSteps all = {previous, .steps = {1, (const int[]){0, step + 1}}};
        const SpeechFrame *written = (const SpeechFrame *)op_output(
            context, autoregressive_decode(context, &toy->network, memory, &all).frames);
        assert_non_null(written);
        SpeechFrame last = voice_restore(&toy->config, &written[2 * step + 1]);
        assert_near(relative_error(((SpeechFrame *)spoken.data)[2 * step + 1].bands, last.bands,
                                   SPECTRUM_BANDS),
                    0, 1e-3);
        if (step + 1 < steps) previous[step + 1] = written[2 * step + 1];
    }
    buffer_free(&spoken);
    toy_free(toy);
}

TEST(a_decoder_that_never_says_stop_still_stops)
{
    Toy *toy = toy_create(DESIGN_AUTOREGRESSIVE, VOICE_GUIDE_NONE);
    /* Nor does its attention ever move. */
    Linear key = toy->network.autoregressive.cross.key;
    memset(key.weight.values.data, 0, tensor_size(key.weight.values));
    memset(key.bias.values.data, 0, tensor_size(key.bias.values));
    Buffer endless = speak(toy, -100, 6), brief = speak(toy, 100, 6);
    assert_int_equal(endless.size / sizeof(SpeechFrame), 2 * 6 * 12);
    assert_int_equal(brief.size / sizeof(SpeechFrame), 2);
    buffer_free(&endless);
    buffer_free(&brief);
    toy_free(toy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alignment_search_finds_the_best_of_all_paths),
        cmocka_unit_test(the_prior_alone_shares_frames_evenly_and_nan_still_gives_a_path),
        cmocka_unit_test(regression_gradients_match_finite_differences),
        cmocka_unit_test(each_designs_gradient_matches_finite_differences),
        cmocka_unit_test(speaking_a_step_at_a_time_agrees_with_teacher_forcing),
        cmocka_unit_test(a_decoder_that_never_says_stop_still_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
