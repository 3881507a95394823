/* What the guides and scheduled sampling must do, whatever computes them. */
#include "tests/support/cases.h"
#include "tests/support/models.h"

enum { SIDE = 5 };
#define SIGMA 0.4

/* 1 - exp(-(j / 5)^2 / (2 * 0.4^2)): the penalty for attending j places off a 5 by 5 diagonal. */
static const double penalties[SIDE] = {0, 0.1175, 0.3935, 0.6753, 0.8647};

/* Query i attends to key `targets[i]` alone, and should attend to key i. */
static double charge_for(const int *targets, int count, float width)
{
    float queries[SIDE][SIDE] = {0}, keys[SIDE][SIDE] = {0}, centres[SIDE], widths[SIDE];
    for (int i = 0; i < SIDE; i++) {
        if (i < count) queries[i][targets[i]] = 100;
        keys[i][i] = 1;
        centres[i] = (float)i;
        widths[i] = width;
    }
    Context context = context_open(1, false);
    double charge = 0;
    Tensor memory = {(float *)keys, NULL, SIDE, SIDE};
    op_attention(&context, (Tensor){(float *)queries, NULL, count, SIDE}, memory, memory,
                 &(AttentionScope){{1, (int[]){0, count}},
                                   {1, (int[]){0, SIDE}},
                                   1,
                                   .guide = {1, centres, widths, 1},
                                   &charge});
    context_close(&context);
    return charge;
}

TEST(the_charge_grows_with_distance_and_is_zero_on_the_diagonal)
{
    for (int j = 0; j < SIDE; j++) assert_near(charge_for(&j, 1, SIDE * SIGMA), penalties[j], 1e-4);
    assert_near(charge_for((int[]){0, 1, 2, 3, 4}, SIDE, SIDE * SIGMA), 0, 1e-6);
    assert_near(charge_for((int[]){4, 3, 2, 1, 0}, SIDE, INFINITY), 0, 1e-6);
}

/* Without queries, cross-attention is even, so the guide charges each row's mean penalty. */
static double charge_for_even_attention(int silence)
{
    const Case *item = case_named("diagonal_guide");
    const TransformerConfig *config = &item->config.model.network;
    Trainer trainer;
    case_start(item, 1, &trainer);
    for (int i = 0; i < config->decoder.layers; i++) {
        Linear query = trainer.network.decoder.blocks[i].cross.query;
        memset(query.weight.values.data, 0, tensor_size(query.weight.values));
        memset(query.bias.values.data, 0, tensor_size(query.bias.values));
    }
    int stride = transformer_stride(config), positions = silence + SIDE;
    Examples batch = synthetic_batch(config, 0, 1, (int[]){positions * stride}, (int[]){SIDE});
    for (int i = 0; i < SIDE; i++)
        batch.places[i] = (TokenPlace){(float)((silence + i) * stride), (float)(SIDE * stride)};
    Objective objective = item->config.objective;
    objective.diagonal_width = SIGMA;
    double charge = evaluate(&trainer, &objective, &batch).parts[LOSS_GUIDE];
    synthetic_batch_free(&batch);
    trainer_free(&trainer);
    return charge;
}

TEST(the_diagonal_follows_the_places_and_leaves_the_end_free)
{
    for (int silence = 0; silence <= 3; silence++) {
        int positions = silence + SIDE;
        double sum = 0;
        for (int i = 0; i < SIDE; i++) {
            for (int j = -silence; j < SIDE; j++)
                sum += 1 - exp(-pow((double)(j - i) / SIDE / SIGMA, 2) / 2);
        }
        assert_near(charge_for_even_attention(silence), sum / positions, 1e-5);
    }
}

/* Whether a pass with that chance of sampling has the bits of teacher forcing. */
static bool equals_teacher_forcing(Trainer *trainer, const Examples *batch, double chance)
{
    size_t size = trainer->count * sizeof(float);
    Objective objective = {.label_smoothing = 0.1};
    double forced = accumulate(trainer, &objective, batch, 1).total;
    void *gradients = memcpy(test_malloc(size), trainer->gradients, size);
    memset(trainer->gradients, 0, size);
    objective.sampling = chance;
    bool same = accumulate(trainer, &objective, batch, 1).total == forced &&
                memcmp(gradients, trainer->gradients, size) == 0;
    memset(trainer->gradients, 0, size);
    test_free(gradients);
    return same;
}

TEST(sampling_changes_nothing_when_it_is_never_chosen_or_never_wrong)
{
    const Case *item = case_named("scheduled_sampling");
    Trainer trainer;
    case_start(item, 1, &trainer);
    Examples batch = case_batch(item, 1);
    assert_true(equals_teacher_forcing(&trainer, &batch, 1e-300));
    assert_false(equals_teacher_forcing(&trainer, &batch, 1));

    for (;;) {
        Losses losses = evaluate(&trainer, &(Objective){0}, &batch);
        if (losses.correct == losses.targets) break;
        assert_true(trainer.updates < 500);
        accumulate(&trainer, &(Objective){0}, &batch, 0);
        trainer_update(&trainer, &item->config.loop.adam, losses.targets);
    }
    assert_true(equals_teacher_forcing(&trainer, &batch, 0.5));
    assert_true(equals_teacher_forcing(&trainer, &batch, 1));
    synthetic_batch_free(&batch);
    trainer_free(&trainer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_charge_grows_with_distance_and_is_zero_on_the_diagonal),
        cmocka_unit_test(the_diagonal_follows_the_places_and_leaves_the_end_free),
        cmocka_unit_test(sampling_changes_nothing_when_it_is_never_chosen_or_never_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
