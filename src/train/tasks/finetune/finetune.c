#include "train/tasks/finetune/finetune.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/random.h"
#include "comm/comm.h"
#include "models/registry/registry.h"
#include "store/hub/hub.h"
#include "train/loop/host_copy.h"
#include "train/loop/identity.h"
#include "train/loop/loop.h"
#include "train/loop/sharing.h"
#include "train/tasks/decoding.h"
#include "train/tasks/finetune/inputs.h"
#include "train/tasks/finetune/loss.h"
#include "train/tasks/finetune/tuned.h"
#include "train/tasks/wer_report.h"
#include "transcribe/scheduler/placement.h"

#define RUN_ADAPTER "adapter"

typedef struct {
    FinetuneConfig config;
    const FinetuneRequest *request;
    const Observer *observer;
    FinetuneInputs inputs;
    Trainer trainer;
    Model target; /* for a short context */
    Placement target_placement;
    Method method;
    RunFolder folder;
    Packing packing, valid_packing;
    WindowExample example;
    WerResult errors; /* of the latest validation */
} FinetuneRun;

/* ---- The task ---- */

static bool describe_model(void *user, const RunFolder *folder, Error *error)
{
    const FinetuneRun *run = user;
    const FinetuneInputs *inputs = &run->inputs;
    FinetuneKeys keys;
    finetune_keys(&keys);
    const Buffer *tokens = &inputs->train.tokens;
    TunedModel tuned = {.original = &inputs->original,
                        .files = &inputs->files,
                        .tokens = (const int32_t *)tokens->data,
                        .token_count = tokens->size / sizeof(int32_t),
                        .language = inputs->language,
                        .translates = inputs->train.translate,
                        .short_context = run->method.padding == PADDING_NONE};
    RunPath path = run_folder_file(folder, RUN_ADAPTER);
    const char *adapter = run->request->lora ? path.text : NULL;
    return run_folder_write_keys(folder, &keys.table, &run->config, error) &&
           (!adapter || folder_create(adapter, error)) &&
           inputs->original.family->finetuning->write_folder(&tuned, folder->path, adapter, error);
}

static bool write_model(void *user, const RunFolder *folder, Error *error)
{
    FinetuneRun *run = user;
    if (run->request->lora) {
        char *base = model_lasting_name(run->inputs.name, error);
        bool ok = base && tuned_write_adapter(&run->trainer, base, &run->config,
                                              run_folder_file(folder, RUN_ADAPTER).text, error);
        free(base);
        if (!ok) return false;
    }
    return tuned_write_model(&run->trainer, run_folder_file(folder, RUN_MODEL).text, error);
}

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    (void)first_batch;
    FinetuneRun *run = user;
    bool ok = finetune_inputs_plan(&run->inputs, &run->config, epoch, &run->packing, error);
    *batches = run->packing.batch_count;
    return ok;
}

/* A window at a time, so that memory does not grow with the batch. */
static bool run_batch(FinetuneRun *run, const Packing *packing, TrainStep step, Losses *losses,
                      double *audio_seconds, Error *error)
{
    Context *context = &run->trainer.context;
    context->recording = packing == &run->packing;
    const LoaderSettings *loader = &run->config.common.loader;
    MaskPolicy masks = {loader->frequency_masks, loader->frequency_mask_width,
                        loader->time_masks_per_second, loader->time_mask_width};
    if (!context->recording) masks = (MaskPolicy){0};
    Method method = run->method;
    method.objective.sampling *= step.progress;
    size_t count = 0;
    const PackedWindow *windows = packing_batch(packing, step.batch, &count);
    for (size_t i = 0; i < count; i++) {
        if (step.last && i == count - 1) sharing_expect_last_pass(&run->trainer);
        if (!example_set_text(&run->example, &windows[i], error) ||
            !example_set_audio(&run->example, &windows[i], &masks, error) ||
            !window_loss(context, &run->trainer.network, &method, &run->example,
                         random_mix(step.key, i), losses, error))
            return false;
        *audio_seconds += (double)windows[i].samples / ASR_SAMPLE_RATE;
    }
    return true;
}

static bool train_batch(void *user, TrainStep step, Losses *losses, double *audio_seconds,
                        Error *error)
{
    FinetuneRun *run = user;
    return run_batch(run, &run->packing, step, losses, audio_seconds, error);
}

static bool measure_wer(const FinetuneRun *run, const Model *model, WerResult *errors,
                        Validation *validation, Error *error)
{
    const TrainRequest *request = &run->request->common;
    Offline *recognizer =
        offline_create(model, request->task, finetune_device(run->request),
                       run->config.common.valid_beam, run->observer->interrupted, error);
    bool ok = recognizer && decode_validation(recognizer, &run->inputs.splits.valid.manifest,
                                              errors, validation, error);
    offline_free(recognizer);
    return ok;
}

static bool validate_original(void *user, Validation *validation, Error *error)
{
    FinetuneRun *run = user;
    WerResult errors = {0};
    bool ok = measure_wer(run, &run->inputs.original, &errors, validation, error);
    wer_free(&errors);
    return ok;
}

/* The loss only shows overfitting, so a few minutes of speech are enough for it. The WER is that of
 * the model as users will run it: described by its folder, and packed. */
static bool validate(void *user, Validation *validation, Error *error)
{
    enum { LOSS_SECONDS = 300 };
    FinetuneRun *run = user;
    double seconds = 0;
    int batches = (int)fmin(run->valid_packing.batch_count,
                            ceil(LOSS_SECONDS / run->config.packing.batch_seconds));
    for (int i = comm_rank(); i < batches; i += comm_size()) {
        if (*run->observer->interrupted) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        if (!run_batch(run, &run->valid_packing, (TrainStep){.batch = i}, &validation->losses,
                       &seconds, error))
            return false;
    }
    Model tuned = {0};
    bool ok =
        ON_HOST(&run->trainer, HOST_READ,
                model_open_with(&tuned, run->folder.path, tuned_weights(&run->trainer), error),
                error) &&
        measure_wer(run, &tuned, &run->errors, validation, error);
    model_close(&tuned);
    return ok;
}

static bool report(void *user, bool final, Buffer *html, Error *error)
{
    return wer_report(&((const FinetuneRun *)user)->errors, final, html, error);
}

static const TrainTask finetune_task = {
    .measures = &recognition_measures,
    .start_epoch = start_epoch,
    .train_batch = train_batch,
    .validate = validate,
    .validate_original = validate_original,
    .describe_model = describe_model,
    .write_model = write_model,
    .report = report,
};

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
static bool open_folder(FinetuneRun *run, uint64_t weights, Error *error)
{
    const FinetuneRequest *request = run->request;
    const FinetuneInputs *inputs = &run->inputs;
    const char *language = inputs->language.token ? inputs->language.token->code : "several";
    json_t *flags =
        json_pack("{ss ss ss ss ss ss}", "--language",
                  inputs->language.unlisted ? inputs->language.unlisted : language, "--task",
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
                            fingerprint_of(&inputs->splits.train),
                            fingerprint_of(&inputs->splits.valid),
                            fingerprint_of(&inputs->replay),
                            &weights};
    return run_folder_claim(&run->folder, request->common.out, &identity, error);
}

static bool prepare(FinetuneRun *run, Error *error)
{
    const FinetuneRequest *request = run->request;
    FinetuneInputs *inputs = &run->inputs;
    const Model *original = &inputs->original;
    uint64_t weights = 0;
    if (!device_probe(request->common.device, error) ||
        !finetune_inputs_open_model(inputs, request, run->observer->progress, error) ||
        !tuned_check_names(original->family->finetuning, request, error) ||
        !finetune_inputs_open_data(inputs, request, &run->config, run->observer, error) ||
        !tuned_init(&run->trainer, original, &inputs->files, request, &run->config,
                    request_threads(&request->common), &weights, error) ||
        !example_init(&run->example, original, error))
        return false;
    NOTE(run->observer, "%.2f million of %.2f million parameters will change",
         (double)run->trainer.count / 1e6,
         (double)(run->trainer.count + run->trainer.frozen_count) / 1e6);
    bool unpadded = request->short_context || original->short_context;
    run->method =
        (Method){run->config.common.objective, unpadded ? PADDING_NONE : PADDING_SAMPLED, NULL};
    if (request->short_context) {
        const char *folder =
            inputs->files.adapter_folder ? inputs->files.adapter_folder : inputs->files.folder;
        if (!model_open(&run->target, folder, false, run->observer->progress, error)) return false;
        run->method.target = placement_make(&run->target_placement, run->trainer.context.device,
                                            run->target.network, error);
        if (!run->method.target) return false;
    }
    PackingSettings plain = run->config.packing;
    plain.speed = plain.silent = 0;
    plain.seed = 0;
    return packing_plan(&run->valid_packing, &inputs->valid, NULL, &plain, 0, error) &&
           open_folder(run, weights, error);
}

bool finetune(const FinetuneConfig *config, const FinetuneRequest *request,
              const Observer *observer, Error *error)
{
    FinetuneRun run = {*config, request, .observer = observer};

    bool ok =
        prepare(&run, error) && loop_run(&run.trainer, &finetune_task, &run,
                                         &run.config.common.loop, &run.folder, observer, error);
    example_free(&run.example);
    wer_free(&run.errors);
    packing_free(&run.valid_packing);
    packing_free(&run.packing);
    run_folder_close(&run.folder);
    placement_free(&run.target_placement);
    model_close(&run.target);
    trainer_free(&run.trainer);
    finetune_inputs_close(&run.inputs);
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
    FinetuneRun run = {.config = *config};
    bool ok = finetune_inputs_open_model(&run.inputs, request, observer->progress, error) &&
              finetune_inputs_open_data(&run.inputs, request, &run.config, observer, error) &&
              finetune_inputs_plan(&run.inputs, &run.config, 0, &run.packing, error) &&
              example_init(&run.example, &run.inputs.original, error) &&
              example_set_text(&run.example, choose_example(&run.packing), error);
    if (ok) example_describe(&run.example, out);
    example_free(&run.example);
    packing_free(&run.packing);
    finetune_inputs_close(&run.inputs);
    return ok && buffer_check(out, error);
}
