/* Our side of finetuning.py: prints the mean seconds of an update on one full window.
 *
 *     finetune_steps MODEL_FOLDER THREADS STEPS TOKENS */
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "models/registry/registry.h"
#include "tests/bench/clock.h"
#include "train/tasks/finetune/loss.h"
#include "train/tasks/finetune/student.h"

static void make_up(Lesson *lesson, int tokens)
{
    const Model *model = lesson->model;
    lesson->frames = model->window_frames;
    for (int i = 0; i < lesson->frames * model->network->config.mel_bins; i++)
        lesson->features[i] = (float)(2 * random_uniform(0, i) - 1);
    lesson->rows = MIN(tokens, model->network->config.decoder.positions);
    for (int row = 0; row < lesson->rows; row++) {
        lesson->inputs[row] = (int32_t)(random_mix(1, row) % model->tokens.text_end);
        lesson->targets[row] = (int32_t)(random_mix(1, row + 1) % model->tokens.text_end);
    }
}

/* The first is not timed, since it touches the memory. */
static bool take_steps(Learner *learner, const FinetuneConfig *config, const Lesson *lesson,
                       int steps, Error *error)
{
    double start = 0;
    learner->context.recording = true;
    for (int step = 0; step <= steps; step++) {
        Losses losses = {0};
        if (!lesson_learn(&learner->context, &learner->network, &(Method){.padding = PADDING_FULL},
                          lesson, 0, &losses, error))
            return false;
        learner_update(learner, &config->common.loop.adam, losses.tokens);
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
    Learner learner = {0};
    Lesson lesson = {0};
    bool ok = finetune_config_load(&config, &request, NULL, 0, &error) &&
              model_files_open(&files, words[1], (Progress){0}, &error) &&
              model_open(&model, words[1], true, (Progress){0}, &error) &&
              lesson_init(&lesson, &model, &error);
    if (ok) {
        finetune_config_complete(&config, &request, &model.network->config);
        make_up(&lesson, numbers[2]);
    }
    ok = ok &&
         student_init(&learner, &model.network->config, &files, &request, &config, numbers[0],
                      &(uint64_t){0}, &error) &&
         take_steps(&learner, &config, &lesson, numbers[1], &error);
    if (!ok) fprintf(stderr, "finetune_steps: %s\n", error.message);
    lesson_free(&lesson);
    learner_free(&learner);
    model_close(&model);
    weight_files_close(&files);
    return !ok;
}
