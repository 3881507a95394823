#include "tests/support/cases.h"

static double step(const Case *item, Trainer *trainer, const Examples *batch, uint64_t key)
{
    Losses losses = accumulate(trainer, &item->config.objective, batch, key);
    return trainer_update(trainer, &item->config.loop.adam, losses.targets);
}

static void assert_same_state(const Trainer *a, const Trainer *b)
{
    size_t size = a->count * sizeof(float);
    assert_int_equal(a->updates, b->updates);
    assert_int_equal(memcmp(a->values, b->values, size), 0);
    assert_int_equal(memcmp(a->gradients, b->gradients, size), 0);
    assert_int_equal(memcmp(a->first_moments, b->first_moments, size), 0);
    assert_int_equal(memcmp(a->second_moments, b->second_moments, size), 0);
}

/* The model and the batch are large enough for every op to have several tasks. */
static void assert_threads_do_not_matter(Case item)
{
    TransformerConfig *config = &item.config.model.network;
    config->width = 48;
    config->encoder.hidden = 300;
    Examples batch =
        synthetic_batch(config, 0, 4, (int[]){500, 7, 450, 200}, (int[]){110, 9, 3, 20});
    Trainer trainers[3];
    for (int i = 0; i < 3; i++) {
        case_start(&item, 1 + i * i, &trainers[i]);
        for (int key = 0; key < 2; key++)
            assert_true(isfinite(step(&item, &trainers[i], &batch, key)));
        assert_same_state(&trainers[0], &trainers[i]);
    }
    for (int i = 0; i < 3; i++) trainer_free(&trainers[i]);
    synthetic_batch_free(&batch);
}

TEST(any_number_of_threads_gives_the_same_bits)
{
    assert_threads_do_not_matter(*case_named("everything_pre_norm"));
    assert_threads_do_not_matter(*case_named("everything_post_norm"));
}

TEST(a_brake_slows_the_tokens_embeddings_and_nothing_else)
{
    Case item = *case_named("everything_pre_norm");
    Examples batch = case_batch(&item, 0);
    Trainer first, full, braked;
    case_start(&item, 1, &first);
    case_start(&item, 1, &full);
    case_start(&item, 1, &braked);
    step(&item, &full, &batch, 1);
    item.config.loop.adam.token_brake = 0.75;
    step(&item, &braked, &batch, 1);
    double moved = 0;
    for (size_t i = 0; i < first.parameters->count; i++) {
        const Parameter *parameter = &first.parameters->items[i];
        Tensor values = parameter->weight->values;
        size_t at = values.data - first.values, end = at + tensor_size(values) / sizeof(float);
        bool is_tokens = parameter->role == ROLE_TOKENS;
        for (; at < end; at++) {
            double change = full.values[at] - first.values[at];
            assert_near(braked.values[at] - first.values[at], change * (is_tokens ? 0.25 : 1),
                        1e-6);
            moved = fmax(moved, is_tokens * fabs(change));
        }
    }
    assert_true(moved > 1e-4);
    trainer_free(&first);
    trainer_free(&full);
    trainer_free(&braked);
    synthetic_batch_free(&batch);
}

/* Resuming relies on this: nothing is carried from batch to batch but the trainer's arrays. */
TEST(a_pass_depends_on_its_key_and_not_on_earlier_ones)
{
    const Case *item = case_named("everything_pre_norm");
    const Objective *objective = &item->config.objective;
    Examples batch = case_batch(item, 0);
    Trainer fresh, used;
    case_start(item, 1, &fresh);
    case_start(item, 1, &used);
    double other = accumulate(&used, objective, &batch, 1).total;
    memset(used.gradients, 0, used.count * sizeof(float));
    evaluate(&used, objective, &batch);
    double loss = accumulate(&fresh, objective, &batch, 2).total;
    assert_true(loss != other && loss == accumulate(&used, objective, &batch, 2).total);
    assert_same_state(&fresh, &used);
    trainer_free(&fresh);
    trainer_free(&used);
    synthetic_batch_free(&batch);
}

TEST(a_gradient_that_is_not_finite_changes_nothing)
{
    const Case *item = case_named("everything_pre_norm");
    Examples batch = case_batch(item, 0), spoilt = case_batch(item, 0);
    Trainer spared, hit;
    case_start(item, 1, &spared);
    case_start(item, 1, &hit);
    const float poisons[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT_OF(poisons); i++) {
        assert_true(step(item, &spared, &batch, i) == step(item, &hit, &batch, i));
        spoilt.mel[40] = poisons[i];
        assert_false(isfinite(step(item, &hit, &spoilt, i)));
        assert_same_state(&spared, &hit);

        hit.gradients[hit.count - 1] = poisons[i];
        assert_false(isfinite(step(item, &hit, &batch, i)));
        assert_same_state(&spared, &hit);
    }
    trainer_free(&spared);
    trainer_free(&hit);
    synthetic_batch_free(&batch);
    synthetic_batch_free(&spoilt);
}

TEST(first_values_depend_on_the_seed_and_the_name_alone)
{
    const char *names[] = {"ctc", "everything_pre_norm", "ctc"};
    Trainer trainers[3];
    Tensor heads[3];
    for (int i = 0; i < 3; i++) {
        Error error;
        const TransformerConfig *config = &case_named(names[i])->config.model.network;
        assert_ok(trainer_init(&trainers[i], config, 1, i / 2, &error), error);
        heads[i] = trainers[i].network.ctc.weight.values;
    }
    assert_memory_equal(heads[0].data, heads[1].data, tensor_size(heads[0]));
    assert_true(relative_error(heads[0].data, heads[2].data, heads[0].cols) > 0.5);
    const Attention *attention = &trainers[0].network.encoder.blocks[0].self;
    assert_true(relative_error(attention->query.weight.values.data,
                               attention->key.weight.values.data, heads[0].cols) > 0.5);
    for (int i = 0; i < 3; i++) trainer_free(&trainers[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_threads_gives_the_same_bits),
        cmocka_unit_test(a_brake_slows_the_tokens_embeddings_and_nothing_else),
        cmocka_unit_test(a_pass_depends_on_its_key_and_not_on_earlier_ones),
        cmocka_unit_test(a_gradient_that_is_not_finite_changes_nothing),
        cmocka_unit_test(first_values_depend_on_the_seed_and_the_name_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
