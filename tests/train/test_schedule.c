/* The learning rate, the ranking of epochs and their average. */
#include "tests/support/cases.h"
#include "train/loop/history.h"
#include "train/loop/stored.h"

TEST(the_rate_peaks_at_the_end_of_warm_up_and_then_decays)
{
    static const double at_a_quarter[] = {0.853553, 0.75,
                                          0.534522}; /* the last is sqrt(100 / 350) */
    for (int decay = DECAY_COSINE; decay <= DECAY_INVERSE_SQRT; decay++) {
        LoopSettings settings = {
            .epochs = 11, .accumulate = 2, .adam.learning_rate = 2, .warmup = 100, .decay = decay};
        Schedule schedule = schedule_plan(&settings, 199, 1);
        assert_int_equal(schedule.updates, 1100);
        assert_near(schedule_learning_rate(&schedule, 1, 0), 0.02, 1e-12);
        assert_near(schedule_learning_rate(&schedule, 100, 0.09), 2, 1e-12);
        assert_near(schedule_learning_rate(&schedule, 350, 349 / 1100.0), 2 * at_a_quarter[decay],
                    1e-3);
    }
}

TEST(without_epochs_a_run_is_planned_by_its_updates)
{
    static const int cases[][2] = {{100, 50}, {1, 200}, {9000, 1}};
    LoopSettings settings = {.updates = 5000, .accumulate = 1, .warmup = 400};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(schedule_plan(&settings, cases[i][0], 1).epochs, cases[i][1]);
    assert_int_equal(schedule_plan(&settings, 1, 1).warmup, 20);
}

TEST(epochs_rank_by_wer_with_the_later_first_among_equals)
{
    static const double wers[] = {30, NAN, 10, 20, 10, NAN, 15};
    Error error;
    History history = {.measures = &recognition_measures};
    for (size_t i = 0; i < COUNT_OF(wers); i++)
        assert_ok(history_add(&history, &(EpochMetrics){{[METRIC_FIGURE] = wers[i]}}, &error),
                  error);
    int best[3];
    assert_int_equal(history_rank(&history, 3, best), 3);
    assert_memory_equal(best, ((int[]){5, 3, 7}), sizeof best);
    assert_int_equal(history_epochs_without_gain(&history), 4);
    history_free(&history);
}

TEST(with_little_validation_the_loss_ranks_the_epochs_that_equal_the_original)
{
    static const double wers[] = {2, 3, 5, 4, 6}, losses[] = {0.9, 0.5, 0.2, 0.3, 0.1};
    Error error;
    History history = {
        .measures = &recognition_measures, .ranks_by_loss = true, .original_figure = 4};
    for (size_t i = 0; i < COUNT_OF(wers); i++) {
        EpochMetrics metrics = {{[METRIC_VALID_LOSS] = losses[i], [METRIC_FIGURE] = wers[i]}};
        assert_ok(history_add(&history, &metrics, &error), error);
    }
    int best[5];
    assert_int_equal(history_rank(&history, 5, best), 5);
    assert_memory_equal(best, ((int[]){4, 2, 1, 3, 5}), sizeof best);
    history_free(&history);
}

TEST(an_average_is_the_mean_and_leaves_equal_weights_unchanged)
{
    Error error;
    Trainer trainer, first;
    case_start(case_named("ctc"), 1, &trainer);
    case_start(case_named("ctc"), 1, &first);
    RunFolder folder = {.path = scratch_path(".")};
    for (int epoch = 1; epoch <= 2; epoch++) {
        assert_ok(stored_write_model(&trainer, run_folder_epoch(&folder, epoch).text, &error),
                  error);
        for (size_t i = 0; i < trainer.count; i++) trainer.values[i] += 3;
    }
    assert_ok(stored_read_mean(&trainer, &folder, (int[]){1, 1, 1}, 3, &error), error);
    assert_memory_equal(trainer.values, first.values, trainer.count * sizeof(float));
    assert_ok(stored_read_mean(&trainer, &folder, (int[]){1, 2, 1}, 3, &error), error);
    for (size_t i = 0; i < trainer.count; i++)
        assert_near(trainer.values[i], first.values[i] + 1, 1e-6);

    trainer.values[7] = NAN;
    assert_false(stored_write_model(&trainer, run_folder_epoch(&folder, 3).text, &error));
    assert_false(path_exists(run_folder_epoch(&folder, 3).text));
    trainer_free(&first);
    trainer_free(&trainer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_peaks_at_the_end_of_warm_up_and_then_decays),
        cmocka_unit_test(without_epochs_a_run_is_planned_by_its_updates),
        cmocka_unit_test(epochs_rank_by_wer_with_the_later_first_among_equals),
        cmocka_unit_test(with_little_validation_the_loss_ranks_the_epochs_that_equal_the_original),
        cmocka_unit_test(an_average_is_the_mean_and_leaves_equal_weights_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
