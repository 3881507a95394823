#include "train/tasks/finetune/finetune.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "comm/comm.h"
#include "models/registry/registry.h"
#include "store/hub/hub.h"
#include "train/loop/identity.h"
#include "train/loop/loop.h"
#include "train/loop/sharing.h"
#include "train/loop/visit.h"
#include "train/tasks/finetune/folder.h"
#include "train/tasks/finetune/loss.h"
#include "train/tasks/finetune/student.h"
#include "train/tasks/finetune/syllabus.h"
#include "train/tasks/hearing.h"
#include "transcribe/scheduler/placement.h"

typedef struct {
    FinetuneConfig config;
    const FinetuneRequest *request;
    const Observer *observer;
    Syllabus syllabus;
    Learner learner;
    Model teacher; /* for a short context */
    Placement teacher_placement;
    Method method;
    RunFolder folder;
    Packing packing, valid_packing;
    Lesson lesson;
} Run;

/* ---- The course ---- */

static bool describe_model(void *user, const RunFolder *folder, Error *error)
{
    const Run *run = user;
    const Syllabus *syllabus = &run->syllabus;
    FinetuneKeys keys;
    finetune_keys(&keys);
    Description description = {&syllabus->original,
                               &syllabus->files,
                               &syllabus->train,
                               syllabus->tongue,
                               run->method.padding == PADDING_NONE,
                               run->request->lora};
    return run_folder_write_keys(folder, &keys.table, &run->config, error) &&
           folder_describe_whisper(folder, &description, error);
}

static bool write_model(void *user, const RunFolder *folder, Error *error)
{
    Run *run = user;
    if (run->request->lora) {
        char *base = model_lasting_name(run->syllabus.name, error);
        bool ok = base && student_write_adapter(&run->learner, base, &run->config,
                                                run_folder_file(folder, RUN_ADAPTER).text, error);
        free(base);
        if (!ok) return false;
    }
    return student_write_model(&run->learner, run_folder_file(folder, RUN_MODEL).text, error);
}

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    (void)first_batch;
    Run *run = user;
    bool ok = syllabus_plan(&run->syllabus, &run->config, epoch, &run->packing, error);
    *batches = run->packing.batch_count;
    return ok;
}

/* A window at a time, so that memory does not grow with the batch. */
static bool run_batch(Run *run, const Packing *packing, Turn turn, Losses *losses,
                      double *audio_seconds, Error *error)
{
    Context *context = &run->learner.context;
    context->recording = packing == &run->packing;
    const LoaderSettings *loader = &run->config.common.loader;
    MaskPolicy masks = {loader->frequency_masks, loader->frequency_mask_width,
                        loader->time_masks_per_second, loader->time_mask_width};
    if (!context->recording) masks = (MaskPolicy){0};
    Method method = run->method;
    method.objective.sampling *= turn.progress;
    size_t count = 0;
    const PackedWindow *windows = packing_batch(packing, turn.batch, &count);
    for (size_t i = 0; i < count; i++) {
        if (turn.last && i == count - 1) sharing_expect_last_pass(&run->learner);
        if (!lesson_set_text(&run->lesson, &windows[i], error) ||
            !lesson_set_audio(&run->lesson, &windows[i], &masks, error) ||
            !lesson_learn(context, &run->learner.network, &method, &run->lesson,
                          random_mix(turn.key, i), losses, error))
            return false;
        *audio_seconds += (double)windows[i].samples / ASR_SAMPLE_RATE;
    }
    return true;
}

static bool learn_batch(void *user, Turn turn, Losses *losses, double *audio_seconds, Error *error)
{
    Run *run = user;
    return run_batch(run, &run->packing, turn, losses, audio_seconds, error);
}

static bool hear(const Run *run, const Model *model, Validation *validation, Error *error)
{
    const TrainRequest *request = &run->request->common;
    Offline *recognizer =
        offline_create(model, request->task, finetune_device(run->request),
                       run->config.common.valid_beam, run->observer->interrupted, error);
    bool ok = recognizer && hear_validation(recognizer, &run->syllabus.material.valid.manifest,
                                            validation, error);
    offline_free(recognizer);
    return ok;
}

static bool validate_original(void *user, Validation *validation, Error *error)
{
    Run *run = user;
    return hear(run, &run->syllabus.original, validation, error);
}

/* The loss only shows overfitting, so a few minutes of speech are enough for it. The WER is that of
 * the model as users will run it: described by its folder, and packed. */
static bool validate(void *user, Validation *validation, Error *error)
{
    enum { LOSS_SECONDS = 300 };
    Run *run = user;
    double seconds = 0;
    int batches = (int)fmin(run->valid_packing.batch_count,
                            ceil(LOSS_SECONDS / run->config.packing.batch_seconds));
    for (int i = comm_rank(); i < batches; i += comm_size()) {
        if (*run->observer->interrupted) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        if (!run_batch(run, &run->valid_packing, (Turn){.batch = i}, &validation->losses, &seconds,
                       error))
            return false;
    }
    Model tuned = {0};
    bool ok =
        VISITING(&run->learner, VISIT_READ,
                 model_open_with(&tuned, run->folder.path, student_weights(&run->learner), error),
                 error) &&
        hear(run, &tuned, validation, error);
    model_close(&tuned);
    return ok;
}

/* ---- Setting up ---- */

static uint64_t fingerprint_of(const Corpus *corpus)
{
    uint64_t hash = corpus->fingerprint;
    for (const Utterance *row = corpus->manifest.rows;
         row && row < corpus->manifest.rows + corpus->manifest.count; row++)
        hash = random_mix_bytes(hash, row->language, strlen(row->language));
    return hash;
}

/* All that decides the model. */
static bool open_folder(Run *run, uint64_t weights, Error *error)
{
    const FinetuneRequest *request = run->request;
    const Syllabus *syllabus = &run->syllabus;
    const char *language = syllabus->tongue.token ? syllabus->tongue.token->code : "several";
    json_t *flags =
        json_pack("{ss ss ss ss ss ss}", "--language",
                  syllabus->tongue.unlisted ? syllabus->tongue.unlisted : language, "--task",
                  request_task(&request->common), "--lora", request->lora ? "true" : "false",
                  "--short-context", request->short_context ? "true" : "false", "--freeze",
                  request->freeze ? request->freeze : "none", "--lora-modules",
                  request->lora_modules ? request->lora_modules : "all");
    FinetuneKeys keys;
    finetune_keys(&keys);
    RunIdentity identity = {"finetune",
                            flags,
                            &keys.table,
                            &run->config,
                            fingerprint_of(&syllabus->material.train),
                            fingerprint_of(&syllabus->material.valid),
                            fingerprint_of(&syllabus->replay),
                            &weights};
    return run_folder_claim(&run->folder, request->common.out, &identity, error);
}

static bool prepare(Run *run, Error *error)
{
    const FinetuneRequest *request = run->request;
    Syllabus *syllabus = &run->syllabus;
    const Model *original = &syllabus->original;
    uint64_t weights = 0;
    if (!student_check_names(request, error) || !device_probe(request->common.device, error) ||
        !syllabus_open(syllabus, request, &run->config, run->observer, error) ||
        !student_init(&run->learner, &original->network->config, &syllabus->files, request,
                      &run->config, request_threads(&request->common), &weights, error) ||
        !lesson_init(&run->lesson, original, error))
        return false;
    NOTE(run->observer, "%.2f million of %.2f million parameters will change",
         (double)run->learner.count / 1e6,
         (double)(run->learner.count + run->learner.frozen_count) / 1e6);
    bool unpadded = request->short_context || original->short_context;
    run->method =
        (Method){run->config.common.objective, unpadded ? PADDING_NONE : PADDING_SAMPLED, NULL};
    if (request->short_context) {
        const char *folder = syllabus->files.adapter_folder ? syllabus->files.adapter_folder
                                                            : syllabus->files.folder;
        if (!model_open(&run->teacher, folder, false, run->observer->progress, error)) return false;
        run->method.teacher = placement_make(&run->teacher_placement, run->learner.context.device,
                                             run->teacher.network, error);
        if (!run->method.teacher) return false;
    }
    PackingSettings plain = run->config.packing;
    plain.speed = plain.silent = 0;
    plain.seed = 0;
    return packing_plan(&run->valid_packing, &syllabus->valid, NULL, &plain, 0, error) &&
           open_folder(run, weights, error);
}

bool finetune(const FinetuneConfig *config, const FinetuneRequest *request,
              const Observer *observer, Error *error)
{
    Run run = {*config, request, .observer = observer};
    Course course = {&run,     describe_model,    start_epoch, learn_batch,
                     validate, validate_original, write_model};
    bool ok = prepare(&run, error) && loop_run(&run.learner, &course, &run.config.common.loop,
                                               &run.folder, observer, error);
    lesson_free(&run.lesson);
    packing_free(&run.valid_packing);
    packing_free(&run.packing);
    run_folder_close(&run.folder);
    placement_free(&run.teacher_placement);
    model_close(&run.teacher);
    learner_free(&run.learner);
    syllabus_close(&run.syllabus);
    return ok;
}

/* The first of those that show the most: timestamps, a prompt and several utterances. */
static const PackedWindow *choose_example(const Packing *packing)
{
    const PackedWindow *best = NULL;
    int most = -1;
    for (int batch = 0; batch < packing->batch_count; batch++) {
        size_t count = 0;
        const PackedWindow *windows = packing_batch(packing, batch, &count);
        for (const PackedWindow *window = windows; window < windows + count; window++) {
            int shown = window->timed + (window->earlier > 0) + MIN(window->count, 2);
            if (shown > most) best = window;
            most = MAX(shown, most);
        }
    }
    return best;
}

bool finetune_show_example(const FinetuneConfig *config, const FinetuneRequest *request,
                           const Observer *observer, Buffer *out, Error *error)
{
    Run run = {.config = *config};
    bool ok = syllabus_open(&run.syllabus, request, &run.config, observer, error) &&
              syllabus_plan(&run.syllabus, &run.config, 0, &run.packing, error) &&
              lesson_init(&run.lesson, &run.syllabus.original, error) &&
              lesson_set_text(&run.lesson, choose_example(&run.packing), error);
    if (ok) lesson_describe(&run.lesson, out);
    lesson_free(&run.lesson);
    packing_free(&run.packing);
    syllabus_close(&run.syllabus);
    return ok && buffer_check(out, error);
}
