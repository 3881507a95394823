/* Our side of finetuning.py: prints the mean seconds of an update on one full window.
 *
 *     finetune_steps MODEL_FOLDER THREADS STEPS TOKENS */
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "models/registry/registry.h"
#include "tests/bench/clock.h"
#include "train/tasks/finetune/loss.h"
#include "train/tasks/finetune/tuned.h"

static void make_up(WindowExample *example, int tokens)
{
    const Model *model = example->model;
    example->frames = model->window_frames;
    for (int i = 0; i < example->frames * model->network->config.mel_bins; i++)
        example->features[i] = (float)(2 * random_uniform(0, i) - 1);
    example->rows.count = MIN(tokens, model->network->config.decoder.positions);
    for (int row = 0; row < example->rows.count; row++) {
        example->rows.inputs[row] = (int32_t)(random_mix(1, row) % model->tokens.text_end);
        example->rows.targets[row] = (int32_t)(random_mix(1, row + 1) % model->tokens.text_end);
    }
}

/* The first is not timed, since it touches the memory. */
static bool take_steps(Trainer *trainer, const FinetuneConfig *config, const WindowExample *example,
                       int steps, Error *error)
{
    double start = 0;
    trainer->context.recording = true;
    for (int step = 0; step <= steps; step++) {
        Losses losses = {0};
        if (!window_loss(&trainer->context, &trainer->network, &(Method){.padding = PADDING_FULL},
                         example, 0, &losses, error))
            return false;
        trainer_update(trainer, &config->common.loop.adam, losses.targets);
        if (!step) start = now();
    }
    printf("%f\n", (now() - start) / steps);
    return true;
}

int main(int count, char **words)
{
    int numbers[3] = {0};
    for (int i = 0; count == 5 && i < 3; i++) numbers[i] = (int)strtol(words[2 + i], NULL, 10);
    if (numbers[0] < 1 || numbers[1] < 1 || numbers[2] < 1) {
        fputs("usage: finetune_steps MODEL_FOLDER THREADS STEPS TOKENS\n", stderr);
        return 2;
    }
    Error error;
    FinetuneRequest request = {0};
    FinetuneConfig config;
    WeightFiles files = {0};
    Model model = {0};
    TunedNetwork tuned = {0};
    WindowExample example = {0};
    bool ok = finetune_config_load(&config, &request, NULL, 0, &error) &&
              model_files_open(&files, words[1], (Progress){0}, &error) &&
              model_open(&model, words[1], true, (Progress){0}, &error) &&
              example_init(&example, &model, &error);
    if (ok) make_up(&example, numbers[2]);
    ok = ok && finetune_config_complete(&config, &request, &model, 1, NULL, &error) &&
         tuned_init(&tuned, &model, &files, &request, &config, numbers[0], &error) &&
         take_steps(&tuned.trainer, &config, &example, numbers[1], &error);
    if (!ok) fprintf(stderr, "finetune_steps: %s\n", error.message);
    example_free(&example);
    tuned_free(&tuned);
    model_close(&model);
    weight_files_close(&files);
    return !ok;
}
