/* train-detector LIST FOLDER: trains the speech detector, and leaves FOLDER/weights.f32. */
#include <stdlib.h>

#include "base/cores.h"
#include "base/file.h"
#include "base/random.h"
#include "cli/command.h"
#include "cli/process/interrupt.h"
#include "cli/train/display.h"
#include "frontend/features/log_mel.h"
#include "models/vad/vad.h"
#include "recipes/speech-detector/scenes.h"
#include "train/loop/loop.h"

enum { BATCH_FRAMES = 4000, SHORTEST_SCENE = 40, EPOCH_BATCHES = 500, VALID_BATCHES = 100 };

static const LoopSettings settings = {
    .epochs = 16,
    .accumulate = 1,
    .adam = {.learning_rate = 0.002,
             .beta1 = 0.9,
             .beta2 = 0.98,
             .epsilon = 1e-8,
             .weight_decay = 0.05,
             .clip = 1},
    .warmup = 300,
    .average = 2,
    .valid_every = 1,
    .checkpoint_minutes = 3,
};

/* The keys are those of recognition, under which its runs are stored. */
static const Measures measures = {
    .figure = {"wer", "error rate", "%", "Wrong steps, %", true, percentage_standard_error},
    .parts = {{.key = "attention"}, {.key = "ctc"}, {.key = "guide"}},
    .speed_unit = "x real time",
};

typedef struct {
    size_t steps, missed, false_alarms;
} DetectorErrors;

typedef struct {
    Sounds train, valid;
    DetectorErrors errors; /* of the latest validation */
    Trainer trainer;
    float features[BATCH_FRAMES * VAD_BINS];
    int32_t classes[BATCH_FRAMES / VAD_STRIDE];
} DetectorRun;

/* Trains on a batch of new scenes or, given `errors`, counts its wrong steps. */
static bool run_batch(DetectorRun *run, uint64_t key, Losses *losses, DetectorErrors *errors,
                      Error *error)
{
    int offsets[BATCH_FRAMES / SHORTEST_SCENE + 2] = {0}, count = 0;
    for (; offsets[count] < BATCH_FRAMES; count++) {
        int frames =
            SHORTEST_SCENE + (int)(random_uniform(key, count) * (LONGEST_SCENE - SHORTEST_SCENE));
        frames = MIN(roundup(frames, VAD_STRIDE), BATCH_FRAMES - offsets[count]);
        scene_make(errors ? &run->valid : &run->train, random_mix(key, count), frames,
                   run->features + offsets[count] * VAD_BINS,
                   run->classes + offsets[count] / VAD_STRIDE);
        offsets[count + 1] = offsets[count] + frames;
    }
    Context *context = &run->trainer.context;
    context->recording = !errors;
    Tensor logits = vad_logits(context, &run->trainer.network,
                               op_input(context, run->features, BATCH_FRAMES, VAD_BINS),
                               &(Sequences){count, offsets});
    CrossEntropy result = op_cross_entropy(context, logits, run->classes, 0, 1);
    context_backward(context);
    for (int i = 0; result.predictions && i < logits.rows; i++) {
        losses->correct += result.predictions[i] == run->classes[i];
        if (!errors) continue;
        errors->steps++;
        errors->missed += result.predictions[i] < run->classes[i];
        errors->false_alarms += result.predictions[i] > run->classes[i];
    }
    losses->total += result.loss;
    losses->targets += logits.rows;
    return trainer_end_pass(context, error);
}

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    (void)user, (void)epoch, (void)first_batch, (void)error;
    *batches = EPOCH_BATCHES;
    return true;
}

static bool train_batch(void *user, TrainStep step, Losses *losses, double *audio_seconds,
                        Error *error)
{
    *audio_seconds += (double)BATCH_FRAMES / MEL_FRAMES_PER_SECOND;
    return run_batch(user, step.key, losses, NULL, error);
}

static bool validate(void *user, Validation *validation, Error *error)
{
    DetectorErrors *errors = &((DetectorRun *)user)->errors;
    *errors = (DetectorErrors){0};
    for (int batch = 0; batch < VALID_BATCHES; batch++) {
        if (!run_batch(user, batch, &validation->losses, errors, error)) return false;
    }
    validation->samples = errors->steps;
    validation->figure =
        100.0 * (double)(errors->missed + errors->false_alarms) / (double)errors->steps;
    return true;
}

static bool report(void *user, bool final, Buffer *html, Error *error)
{
    (void) final, (void)error;
    const DetectorErrors *errors = &((const DetectorRun *)user)->errors;
    if (errors->steps)
        buffer_printf(html,
                      "<h2>Errors</h2>\n<p>In %zu steps, %zu misses and %zu false alarms.</p>\n",
                      errors->steps, errors->missed, errors->false_alarms);
    return true;
}

static const TrainTask detector_task = {&measures, start_epoch, train_batch, validate,
                                        .report = report};

int main(int count, char **words)
{
    if (count != 3) return report_usage("usage: train-detector LIST FOLDER");
    static DetectorRun run;
    Error error;
    RunFolder folder = {0};
    TrainDisplay display;
    Observer observer = train_display_observe(&display, words[2]);

    json_t *identity = json_object();
    interrupt_install();
    bool ok = run_folder_open(&folder, words[2], identity, &error) &&
              (!path_exists(run_folder_file(&folder, "weights.f32").text) ||
               FAIL(&error, ASR_ERROR_FILE, "%s: this run is complete", words[2])) &&
              sounds_load(words[1], &run.train, &run.valid, &error) &&
              trainer_init(&run.trainer, &vad_config, cores_available(), 1, &error) &&
              loop_run(&run.trainer, &detector_task, &run, &settings, &folder, &observer, &error) &&
              file_write(run_folder_file(&folder, "weights.f32").text, run.trainer.values,
                         run.trainer.count * sizeof(float), &error);
    progress_bar_clear(&display.bar);
    trainer_free(&run.trainer);
    sounds_free(&run.train);
    sounds_free(&run.valid);
    run_folder_close(&folder);
    json_decref(identity);
    return ok ? EXIT_SUCCESS : report_error(&error);
}
