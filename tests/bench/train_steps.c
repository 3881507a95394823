/* Our side of training.py: takes the steps that a plan lists, and prints their mean time on a
 * second pass. */
#include <stdio.h>

#include "base/json.h"
#include "tests/bench/clock.h"
#include "tests/support/synthetic.h"
#include "train/tasks/recognition/config_file.h"

enum { MOST_UTTERANCES = 4096 };

static int integer_at(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static Examples make_batch(const TransformerConfig *config, const json_t *utterances, uint64_t key)
{
    static int frames[MOST_UTTERANCES], counts[MOST_UTTERANCES];
    int count = (int)MIN(json_array_size(utterances), MOST_UTTERANCES);
    for (int i = 0; i < count; i++) {
        frames[i] = integer_at(json_array_get(utterances, i), "frames");
        counts[i] = integer_at(json_array_get(utterances, i), "tokens");
    }
    return synthetic_batch(config, key, count, frames, counts);
}

static bool take_steps(Trainer *trainer, const TrainConfig *config, const json_t *batches,
                       double *seconds, Error *error)
{
    *seconds = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(batches); i++) {
        Examples batch = make_batch(&config->model.network, json_array_get(batches, i), i);
        Losses losses = {0};
        double start = now();
        ok = objective_accumulate(trainer, &config->objective, &batch, i, &losses, error);
        if (ok) trainer_update(trainer, &config->loop.adam, losses.targets);
        *seconds += now() - start;
        synthetic_batch_free(&batch);
    }
    return ok;
}

static bool run(const json_t *plan, const char *source, Trainer *trainer, Error *error)
{
    TrainConfig config;
    if (!train_config_load(&config, source, NULL, 0, error)) return false;
    config.model.network.vocabulary = integer_at(plan, "vocabulary");
    if (!trainer_init(trainer, &config.model.network, integer_at(plan, "threads"), 0, error))
        return false;
    synthetic_parameters(trainer);

    const json_t *batches = json_object_get(plan, "batches");
    Examples batch = make_batch(&config.model.network, json_array_get(batches, 0), 0);
    Losses first = {0};
    bool ok = objective_evaluate(trainer, &config.objective, &batch, &first, error);
    synthetic_batch_free(&batch);

    double seconds = 0;
    for (int pass = 0; ok && pass < 2; pass++)
        ok = take_steps(trainer, &config, batches, &seconds, error);
    if (ok) {
        printf("{\"parameters\": %zu, \"first_loss\": %.6f, \"seconds\": %.6f}\n", trainer->count,
               first.total / (double)first.targets, seconds / (double)json_array_size(batches));
    }
    return ok;
}

int main(int count, char **words)
{
    if (count != 3) {
        fputs("usage: train_steps PLAN CONFIG\n", stderr);
        return 2;
    }
    Error error;
    Trainer trainer = {0};
    json_t *plan = json_read_object(words[1], &error);
    bool ok = plan && run(plan, words[2], &trainer, &error);
    if (!ok) fprintf(stderr, "%s\n", error.message);
    trainer_free(&trainer);
    json_decref(plan);
    return !ok;
}
