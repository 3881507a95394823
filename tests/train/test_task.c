/* The loop, on a task that has no speech, no text and no Transformer, and whose figure must rise.
 */
#include "base/file.h"
#include "tests/support/cases.h"
#include "train/loop/loop.h"

enum { EPOCHS = 5, BATCHES = 2 };

static const Measures measures = {
    .figure = {"gain", "gain", " dB", "Gain, dB", .lower_is_better = false},
    .parts = {{"distance", "distance"}},
    .speed_unit = " steps a second",
};

/* One number, which is drawn to 3. */
typedef struct {
    Weight weight;
    ParameterList parameters;
    Trainer trainer;
    int epoch, stop_at; /* it is interrupted after one batch of that epoch */
    atomic_bool interrupted;
    float validated[EPOCHS];
    int best;
} Toy;

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    (void)first_batch, (void)error;
    ((Toy *)user)->epoch = epoch;
    *batches = BATCHES;
    return true;
}

static bool train_batch(void *user, TrainStep step, Losses *losses, double *work, Error *error)
{
    (void)step, (void)error;
    Toy *toy = user;
    float distance = *toy->trainer.values - 3;
    *toy->trainer.gradients += 2 * distance;
    losses_add(losses, &(Losses){distance * distance, {fabsf(distance)}, .targets = 1});
    *work += 1;
    toy->interrupted = toy->epoch == toy->stop_at;
    return true;
}

/* The second epoch is the best, and the third the worst. */
static bool validate(void *user, Validation *validation, Error *error)
{
    (void)error;
    static const double gains[EPOCHS] = {2, 9, 1, 4, 5};
    Toy *toy = user;
    if (toy->validated[toy->epoch] == 0) toy->validated[toy->epoch] = *toy->trainer.values;
    *validation = (Validation){.figure = gains[toy->epoch], .samples = 1};
    return true;
}

static void on_event(void *user, TrainEvent event, const TrainStatus *status)
{
    if (event == EVENT_FINISHED) ((Toy *)user)->best = history_best(status->history);
}

/* Returns the final value, or NAN if it was interrupted. */
static float train(Toy *toy, const char *name)
{
    static const TrainTask task = {&measures, start_epoch, train_batch, .validate = validate};
    static const LoopSettings settings = {.epochs = EPOCHS,
                                          .accumulate = 1,
                                          .adam = {0.1, 0.9, 0.98, .epsilon = 1e-8},
                                          .average = 1,
                                          .patience = 2,
                                          .valid_every = 1,
                                          .checkpoint_minutes = 60};
    Error error;
    RunFolder folder;
    json_t *identity = json_pack("{s{}}", "settings");
    Observer observer = {toy, on_event, .interrupted = &toy->interrupted};
    parameters_add(&toy->parameters, &toy->weight, "toy", "bias", (Shape){1, {1}}, ROLE_BIAS);
    assert_ok(
        run_folder_open(&folder, scratch_path(name), identity, &error) &&
            trainer_open(&toy->trainer, &toy->parameters, (DeviceChoice){.threads = 1}, &error) &&
            trainer_allocate(&toy->trainer, 0, 1, &error),
        error);
    bool ok = loop_run(&toy->trainer, &task, toy, &settings, &folder, &observer, &error);
    assert_ok(ok || error.status == ASR_ERROR_CANCELLED, error);
    float value = ok ? *toy->trainer.values : NAN;
    trainer_free(&toy->trainer);
    parameters_free(&toy->parameters);
    run_folder_close(&folder);
    json_decref(identity);
    return value;
}

TEST(the_highest_figure_wins_and_the_reports_use_the_task_s_words)
{
    Toy toy = {.stop_at = -1};
    float value = train(&toy, "whole");
    assert_int_equal(toy.best, 2);
    assert_int_equal(toy.epoch + 1, 4); /* by patience */
    assert_true(value > 0 && value == toy.validated[1] && value < toy.validated[3]);
    assert_contains(run_shell("cat whole/metrics.tsv").out,
                    "\tloss\tdistance_loss\taccuracy\tvalid_loss\tvalid_accuracy\tvalid_gain\n");
    const char *page = run_shell("cat whole/report.html").out;
    assert_contains(page, "The best validation gain is <b>9.00 dB</b>, at epoch 2.");
    assert_true(!strstr(page, "WER") && !strstr(page, "ord error") && !strstr(page, "token"));
}

TEST(it_resumes_within_an_epoch_with_the_task_s_own_keys)
{
    Toy whole = {.stop_at = -1}, stopped = {.stop_at = 2}, resumed = {.stop_at = -1};
    assert_true(isnan(train(&stopped, "resumed")));
    assert_true(train(&resumed, "resumed") == train(&whole, "unbroken"));
    assert_int_equal(
        run_shell(
            "cut -f 1,2,4- resumed/metrics.tsv >a && cut -f 1,2,4- unbroken/metrics.tsv | cmp - a")
            .status,
        0);
}

TEST(an_average_is_refused_only_beyond_two_standard_errors_in_the_wrong_direction)
{
    /* 20% of 100 has a standard error of 4. */
    Figure figure = {.lower_is_better = true, .standard_error = percentage_standard_error};
    static const struct {
        double value;
        bool if_lower, if_higher;
    } cases[] = {{11, false, true}, {13, false, false}, {27, false, false}, {29, true, false}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        figure.lower_is_better = i % 2;
        Validation validation = {.figure = cases[i / 2].value, .samples = 100};
        assert_int_equal(figure_is_clearly_worse(&figure, &validation, 20),
                         i % 2 ? cases[i / 2].if_lower : cases[i / 2].if_higher);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_highest_figure_wins_and_the_reports_use_the_task_s_words),
        cmocka_unit_test(it_resumes_within_an_epoch_with_the_task_s_own_keys),
        cmocka_unit_test(
            an_average_is_refused_only_beyond_two_standard_errors_in_the_wrong_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
