/* Recognition and plots with borrowed weights. */
#include "models/native/native.h"
#include "models/registry/registry.h"
#include "plot/plot.h"
#include "tests/support/numbers.h"
#include "tests/support/tones.h"
#include "text/tokenizer/vocabulary.h"
#include "train/loop/trainer.h"
#include "transcribe/scheduler/offline.h"

static Model tones;
static NativeConfig config;

static int open_model(void **state)
{
    (void)state;
    Error error;
    assert_ok(model_open(&tones, TONE_MODEL, false, (Progress){0}, &error), error);
    assert_ok(native_config_read(TONE_MODEL, &config, &error), error);
    return 0;
}

TEST(rows_keep_their_order_spans_and_faults)
{
    const char *words = tones_file("words.wav", "abc  de"), *one = tones_file("one.wav", "b");
    const Utterance kinds[] = {{.audio = words, .end = NAN},
                               {.audio = one, .end = NAN},
                               {.audio = words, .start = 0.8, .end = NAN},
                               {.audio = words, .end = 0.8},
                               {.audio = words, .end = 0.01}};
    const char *const expected[] = {"abc de", "b", "de", "abc", ""};
    Utterance rows[40];
    char *texts[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) rows[i] = kinds[i % COUNT_OF(kinds)];
    Error error;
    atomic_bool interrupted = false;
    Offline *offline = offline_create(&tones, TASK_TRANSCRIBE, (DeviceChoice){.threads = 1}, 2,
                                      &interrupted, &error);
    assert_ok(offline, error);

    rows[30] = (Utterance){.audio = scratch_path("gone.wav"), .file = "valid.tsv", .line = 9};
    rows[30].end = NAN;
    assert_false(offline_transcribe(offline, rows, COUNT_OF(rows), texts, &error));
    assert_contains(error.message, "valid.tsv:9: ");
    assert_null(texts[0]);

    rows[30] = kinds[0];
    assert_ok(offline_transcribe(offline, rows, COUNT_OF(rows), texts, &error), error);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(texts[i], expected[i % COUNT_OF(kinds)]);
        free(texts[i]);
    }
    interrupted = true;
    assert_false(offline_transcribe(offline, rows, 1, texts, &error));
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
    offline_free(offline);
}

/* Random weights run into every limit of length, and every mismatch with CTC. */
static void run_untrained(const Model *model, const char *decoder, const char *path)
{
    Error error;
    Settings settings;
    assert_ok(options_init(&settings_table, &settings, &error), error);
    assert_ok(options_set(&settings_table, &settings, "decoder", decoder, &error), error);
    settings.word_times = settings.validating = true;
    Scheduler *scheduler = scheduler_create(model, 1, 2, &error);
    Job *job = job_create(model, &settings, (JobInput){.path = path}, &error);
    assert_ok(scheduler && job, error);
    for (scheduler_add(scheduler, job); job_running(job);)
        assert_ok(scheduler_step(scheduler, &error), error);
    assert_ok(job_succeeded(job, &error), error);
    for (const asr_segment *segment; (segment = job_poll(job));) {
        assert_true(segment->end - segment->start < model->window_frames / 100.0 + 1e-6);
        for (size_t i = 0; i < segment->token_count; i++)
            assert_true(segment->tokens[i] >= FIRST_TEXT_TOKEN);
        assert_non_null(segment->words);
        for (const asr_word *word = segment->words; word; word = word->next) {
            assert_true(segment->start <= word->start && word->start <= word->end);
            assert_true(word->end <= (word->next ? word->next->start : segment->end));
        }
    }
    Plot plot;
    assert_ok(plot_make(&plot, scheduler, &settings, path, &error), error);
    plot_free(&plot);
    scheduler_remove(scheduler, job);
    job_free(job);
    scheduler_free(scheduler);
}

TEST(untrained_models_of_every_shape_stay_within_bounds)
{
    const char *path = tones_file("words.wav", "abc de ab  cd e");
    for (int seed = 0; seed < 12; seed++) {
        NativeConfig shape = config;
        shape.network.stem = seed % 2;
        shape.network.extra_halvings = seed % 3;
        shape.network.norm = seed / 6;
        shape.network.encoder.positions = 7 + 9 * seed;
        shape.network.decoder.positions = 2 + seed * seed;
        shape.network.decoder.position_kind = seed / 4;
        Error error;
        Trainer trainer;
        Model model;
        assert_ok(trainer_init(&trainer, &shape.network, 1, seed, &error), error);
        assert_ok(native_borrow(&model, &shape, &trainer.network, tones.tokenizer, &error), error);
        run_untrained(&model, "attention", path);
        run_untrained(&model, "ctc", path);
        run_untrained(&model, "joint", path);

        char *text = NULL;
        Offline *offline =
            offline_create(&model, TASK_TRANSCRIBE, (DeviceChoice){.threads = 1}, 1, NULL, &error);
        for (size_t i = 0; i < trainer.count; i++) trainer.values[i] = NAN;
        assert_false(
            offline_transcribe(offline, &(Utterance){.audio = path, .end = NAN}, 1, &text, &error));
        assert_contains(error.message, "not finite");
        offline_free(offline);
        model_close(&model);
        trainer_free(&trainer);
    }
}

static int loudest(const float *values, int count, int stride)
{
    int best = 0;
    for (int i = 1; i < count; i++) best = values[i * stride] > values[best * stride] ? i : best;
    return best;
}

TEST(a_plot_shows_each_tone_and_the_attention_on_it)
{
    Error error;
    Plot plot;
    Scheduler *scheduler = scheduler_create(&tones, 1, 1, &error);
    assert_ok(plot_make(&plot, scheduler, NULL, tones_file("rising.wav", "ab cde"), &error), error);
    assert_int_equal(plot.rows, 8);
    assert_int_equal(plot.tokens[7], TOKEN_EOS);
    for (int row = 1, lower = -1; row <= 6; row++) {
        const float *weights = plot.attention + row * plot.columns;
        double sum = 0, middle = (row + 0.375) * TONE_SECONDS;
        for (int t = 0; t < plot.columns; t++) sum += weights[t];
        assert_near(sum, 1, 1e-5);
        if (row == 3) continue;
        assert_near(loudest(weights, plot.columns, 1) * 0.04, middle, TONE_SECONDS);
        int bin = loudest(plot.spectrogram + (int)(middle * 100), plot.bins, plot.frames);
        assert_true(bin > lower);
        lower = bin;
    }
    plot_free(&plot);
    scheduler_free(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_order_spans_and_faults),
        cmocka_unit_test(untrained_models_of_every_shape_stay_within_bounds),
        cmocka_unit_test(a_plot_shows_each_tone_and_the_attention_on_it),
    };
    return cmocka_run_group_tests(tests, open_model, NULL);
}
