/* Each option against what tests/reference/training_fixture.py stored from PyTorch: the losses,
 * every gradient, and ten steps of AdamW. */
#include "store/safetensors.h"
#include "tests/support/cases.h"

enum { STEPS = 10, FIGURES = 7, PROJECTIONS = 3, DIGEST = 1 + PROJECTIONS };

/* Each is a share of the value, or of the tensor's length. */
#define LOSS_TOLERANCE 1e-4
#define GRADIENT_TOLERANCE 1e-4
#define CHANGE_TOLERANCE 2e-3

/* They last until the next call. */
static const float *expected_of(const Case *item, const char *part, size_t count)
{
    static float values[2048];
    char name[80];
    snprintf(name, sizeof name, "%s.%s", item->name, part);
    Error error;
    SafetensorsFile file;
    assert_ok(safetensors_open(&file, CASES_FOLDER "/expected.safetensors", &error), error);
    const StoredTensor *tensor = safetensors_find(&file, name);
    if (!tensor) fail_msg("%s is not stored", name);
    assert_int_equal(tensor->count, count);
    assert_true(count <= COUNT_OF(values) && stored_tensor_read(tensor, 0, count, values));
    safetensors_close(&file);
    return values;
}

static void assert_losses(Losses losses, const float *expected)
{
    assert_near(losses.total, expected[0], LOSS_TOLERANCE * expected[0]);
    assert_near(losses.parts[LOSS_DECODER], expected[1], LOSS_TOLERANCE * expected[1]);
    assert_near(losses.parts[LOSS_CTC], expected[2], LOSS_TOLERANCE * expected[2]);
    assert_near(losses.parts[LOSS_GUIDE], expected[3], LOSS_TOLERANCE * expected[3]);
    assert_int_equal(losses.targets, (int)expected[4]);
    assert_int_equal(losses.correct, (int)expected[5]);
    assert_int_equal(losses.skipped, (int)expected[6]);
}

/* The length, then the products with random signs, each of which every element moves. */
static void digest_of(const float *values, int count, double *digest)
{
    for (int i = 0; i < count; i++) {
        digest[0] += (double)values[i] * values[i];
        for (int key = 0; key < PROJECTIONS; key++)
            digest[1 + key] += random_uniform(key, i) < 0.5 ? -values[i] : values[i];
    }
    digest[0] = sqrt(digest[0]);
}

static size_t rank_by_name(const ParameterList *parameters, const char *name)
{
    size_t rank = 0;
    for (size_t p = 0; p < parameters->count; p++)
        rank += strcmp(parameters->items[p].name, name) < 0;
    return rank;
}

/* `values` are laid out like the trainer's. */
static void assert_digests(const Case *item, const char *part, const Trainer *trainer,
                           const float *values, double tolerance)
{
    const ParameterList *parameters = &trainer->network.parameters;
    const float *all = expected_of(item, part, parameters->count * DIGEST);
    for (size_t p = 0; p < parameters->count; p++) {
        const char *name = parameters->items[p].name;
        Tensor tensor = parameters->items[p].weight->values;
        const float *expected = all + rank_by_name(parameters, name) * DIGEST;
        double digest[DIGEST] = {0};
        digest_of(values + (tensor.data - trainer->values), tensor.rows * tensor.cols, digest);
        for (int i = 0; i < DIGEST; i++) {
            if (!(fabs(digest[i] - expected[i]) < tolerance * expected[0]))
                fail_msg("%s of %s: digest %d is %g, not %g", part, name, i, digest[i],
                         expected[i]);
        }
    }
}

static void take_step(const Case *item, Trainer *trainer, int step)
{
    const TrainConfig *config = &item->config;
    Losses losses = {0};
    for (int i = 0; i < config->loop.accumulate; i++) {
        int number = step * config->loop.accumulate + i;
        Examples batch = case_batch(item, number);
        Error error;
        assert_ok(
            objective_accumulate(trainer, &config->objective, &batch, number, &losses, &error),
            error);
        synthetic_batch_free(&batch);
    }
    if (step == 0)
        assert_digests(item, "gradients", trainer, trainer->gradients, GRADIENT_TOLERANCE);
    const float *expected =
        expected_of(item, "steps", STEPS * (FIGURES + 1)) + step * (FIGURES + 1);
    assert_losses(losses, expected);
    assert_near(trainer_update(trainer, &config->loop.adam, losses.targets), expected[FIGURES],
                GRADIENT_TOLERANCE * expected[FIGURES]);
}

static void training_matches(void **state)
{
    const Case *item = *state;
    Trainer trainer, first;
    case_start(item, 1, &trainer);
    for (int step = 0; step < STEPS; step++) take_step(item, &trainer, step);

    Examples batch = case_batch(item, 0);
    assert_losses(evaluate(&trainer, &item->config.objective, &batch),
                  expected_of(item, "evaluation", FIGURES));
    synthetic_batch_free(&batch);

    case_start(item, 1, &first);
    for (size_t i = 0; i < trainer.count; i++) trainer.values[i] -= first.values[i];
    assert_digests(item, "changes", &trainer, trainer.values, CHANGE_TOLERANCE);
    trainer_free(&first);
    trainer_free(&trainer);
}

int main(void)
{
    return run_on_every_case(training_matches);
}
