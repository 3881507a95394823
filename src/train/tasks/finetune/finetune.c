#include "train/tasks/finetune/finetune.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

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
#include "train/tasks/finetune/pace.h"
#include "train/tasks/finetune/tuned.h"
#include "train/tasks/finetune/utterances.h"
#include "train/tasks/wer_report.h"
#include "transcribe/scheduler/placement.h"

typedef struct {
    FinetuneConfig config;
    const FinetuneRequest *request;
    const Observer *observer;
    FinetuneInputs inputs;
    TunedNetwork tuned;
    Model target; /* for a short context */
    Placement target_placement;
    Method method;
    RunFolder folder;
    Packing packing, valid_packing;
    WindowExample example;
    UtteranceLoss utterances;          /* unless the model learns windows */
    WerResult errors, original_errors; /* the first is of the latest validation */
    uint64_t written;                  /* stands for the weights in the folder's model */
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
           (run->request->common.valid ||
            corpus_write_held(&inputs->splits.valid, run_folder_file(folder, RUN_HELD_OUT).text,
                              error)) &&
           (!adapter || folder_create(adapter, error)) &&
           inputs->original.family->finetuning->write_folder(&tuned, folder->path, adapter, error);
}

/* The best epoch's model is most often the final one too, and can take gigabytes. */
static bool write_model(void *user, const RunFolder *folder, Error *error)
{
    FinetuneRun *run = user;
    const Trainer *trainer = &run->tuned.trainer;
    RunPath path = run_folder_file(folder, RUN_MODEL);
    uint64_t weights = random_mix_bytes(0, trainer->values, trainer->count * sizeof(float));
    if (weights == run->written && path_exists(path.text)) return true;
    run->written = weights;
    if (run->request->lora) {
        char *base = model_lasting_name(run->inputs.name, error);
        bool ok = base && tuned_write_adapter(&run->tuned, base, &run->config,
                                              run_folder_file(folder, RUN_ADAPTER).text, error);
        free(base);
        if (!ok) return false;
    }
    return tuned_write_model(&run->tuned, path.text, error);
}

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    (void)first_batch;
    FinetuneRun *run = user;
    bool ok = finetune_inputs_plan(&run->inputs, &run->config, epoch, &run->packing, error);
    *batches = (int)ceil(run->config.epoch_share * run->packing.batch_count);
    return ok;
}

/* A window or a few utterances at a time, so that memory does not grow with the batch. */
static bool run_batch(FinetuneRun *run, const Packing *packing, TrainStep step, Losses *losses,
                      double *audio_seconds, Error *error)
{
    Context *context = &run->tuned.trainer.context;
    context->recording = packing == &run->packing;
    const LoaderSettings *loader = &run->config.common.loader;
    MaskPolicy masks = {loader->frequency_masks, loader->frequency_mask_width,
                        loader->time_masks_per_second, loader->time_mask_width};
    if (!context->recording) masks = (MaskPolicy){0};
    Method method = run->method;
    method.objective.sampling *= step.progress;
    size_t count = 0;
    const PackedWindow *windows = packing_batch(packing, step.batch, &count);
    for (size_t i = 0; i < count; i++)
        *audio_seconds += (double)windows[i].samples / ASR_SAMPLE_RATE;
    if (!learns_windows(&run->inputs.original))
        return utterances_run(&run->utterances, windows, count, &masks, step, losses, error);
    for (size_t i = 0; i < count; i++) {
        if (step.last && i == count - 1) sharing_expect_last_pass(&run->tuned.trainer);
        if (!example_set_text(&run->example, &windows[i], error) ||
            !example_set_audio(&run->example, &windows[i], &masks, error) ||
            !window_loss(context, &run->tuned.trainer.network, &method, &run->example,
                         random_mix(step.key, i), losses, error))
            return false;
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
    return measure_wer(run, &run->inputs.original, &run->original_errors, validation, error);
}

static bool compare(void *user, double *low, double *high, Error *error)
{
    const FinetuneRun *run = user;
    return wer_compare(&run->errors, &run->original_errors, low, high, error);
}

static bool restore_original(void *user, Error *error)
{
    return tuned_restore(&((FinetuneRun *)user)->tuned, error);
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
    arena_free(&run->tuned.trainer.context.arena); /* the tape's memory makes room for the model */
    Model tuned = {0};
    bool ok = ON_HOST(&run->tuned.trainer, HOST_READ,
                      model_open_with(&tuned, run->folder.path, tuned_weights(&run->tuned), error),
                      error) &&
              measure_wer(run, &tuned, &run->errors, validation, error);
    model_close(&tuned);
    return ok;
}

static bool report(void *user, bool final, Buffer *html, Error *error)
{
    return wer_report(&((const FinetuneRun *)user)->errors, final, html, error);
}

/* Of validation. Epochs then differ by a word or two, which is luck. */
enum { FEW_SECONDS = 120 };

static const TrainTask finetune_task = {
    .start_epoch = start_epoch,
    .train_batch = train_batch,
    .validate = validate,
    .validate_original = validate_original,
    .compare = compare,
    .restore_original = restore_original,
    .describe_model = describe_model,
    .write_model = write_model,
    .report = report,
};

static Measures measures_for(const FinetuneInputs *inputs)
{
    Measures measures = recognition_measures;
    if (!learns_windows(&inputs->original))
        measures = (Measures){measures.figure, .speed_unit = measures.speed_unit,
                              .skipped_warning = "utterances have more tokens than fit in their "
                                                 "audio, and teach nothing; check their text"};
    wer_name_figure(&inputs->splits.valid.manifest, &measures.figure);
    return measures;
}

/* ---- How long it takes ---- */

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The seconds that a second of speech takes in a batch of the first epoch. */
static bool time_batch(FinetuneRun *run, int batch, double *cost, Error *error)
{
    if (*run->observer->interrupted) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
    double began = clock_seconds(), speech = 0;
    TrainStep step = {.batch = batch % run->packing.batch_count};
    bool ok = run_batch(run, &run->packing, step, &(Losses){0}, &speech, error);
    trainer_clear_gradients(&run->tuned.trainer);
    ok = ok && device_wait(run->tuned.trainer.context.device, error);
    *cost = (clock_seconds() - began) / speech;
    return ok;
}

static double speech_in(const Packing *packing)
{
    double seconds = 0;
    const PackedWindow *windows = (const PackedWindow *)packing->windows.data;
    for (size_t i = 0; i < packing->windows.size / sizeof *windows; i++)
        seconds += (double)windows[i].samples / ASR_SAMPLE_RATE;
    return seconds;
}

/* The first batch only touches the memory. Run again, a batch finds its frozen states kept. */
static bool measure_pace(FinetuneRun *run, double loading, Pace *pace, Error *error)
{
    /* Of decoding and its loss, against training on the same speech; timed with Parakeet. */
    const double validation_cost = 0.7;
    if (!finetune_inputs_plan(&run->inputs, &run->config, 0, &run->packing, error)) return false;
    double speech = speech_in(&run->packing), costs[2] = {0};
    double kept =
        learns_windows(&run->inputs.original) ? 0 : utterances_kept_share(&run->utterances, speech);
    bool ok = time_batch(run, 0, &costs[0], error) && time_batch(run, 1, &costs[0], error) &&
              (kept == 0 || time_batch(run, 1, &costs[1], error));
    utterances_forget(&run->utterances); /* so that the first epoch's time is a whole one's */
    if (!comm_agree(ok, error)) return false;
    double sums[] = {costs[0], kept * costs[1] + (1 - kept) * costs[0], loading};
    comm_sum(sums, COUNT_OF(sums));
    double ranks = comm_size(), valid = 60 * corpus_minutes(&run->inputs.splits.valid);
    *pace = (Pace){speech * sums[0] / ranks / ranks, speech * sums[1] / ranks / ranks,
                   (validation_cost * valid * sums[0] / ranks + 2 * sums[2]) / ranks};
    return true;
}

/* `loading` is how long the weights took to read, which writing them takes too. */
static bool plan_time(FinetuneRun *run, double loading, Error *error)
{
    FinetuneConfig *config = &run->config;
    Pace pace;
    if (!measure_pace(run, loading, &pace, error)) return false;
    if (config->minutes > 0) pace_fit(&pace, config);
    double minutes = pace_seconds(&pace, config) / 60;
    char share[48] = "";
    if (config->epoch_share < 1)
        snprintf(share, sizeof share, " of %.3g%% of the data", 100 * config->epoch_share);
    int epochs = config->common.loop.epochs;
    NOTE(run->observer, "%d epoch%s%s should take about %.0f minute%s%s", epochs,
         epochs == 1 ? "" : "s", share, ceil(minutes), minutes <= 1 ? "" : "s",
         config->minutes == 0        ? "; minutes=N sets a budget"
         : minutes > config->minutes ? ", since validating takes that long; give --valid less"
                                     : "");
    return true;
}

/* ---- Setting up ---- */

static uint64_t fingerprint_of(const Corpus *corpus)
{
    uint64_t hash = corpus->fingerprint;
    for (const Utterance *row = corpus->manifest.rows;
         row && row < corpus->manifest.rows + corpus->manifest.count; row++) {
        const char *script = strstr(row->language, "-Han"); /* which follows from the texts */
        hash = random_mix_bytes(hash, row->language,
                                script ? (size_t)(script - row->language) : strlen(row->language));
    }
    return hash;
}

/* All that decides the model. */
static bool open_folder(FinetuneRun *run, Error *error)
{
    const FinetuneRequest *request = run->request;
    const FinetuneInputs *inputs = &run->inputs;
    const char *language = inputs->language.token ? inputs->language.token->code : "several";
    const char *frozen = inputs->original.family->finetuning->usually_frozen;
    json_t *flags =
        json_pack("{ss ss ss ss ss ss so}", "--language",
                  inputs->language.unlisted ? inputs->language.unlisted : language, "--task",
                  request_task(&request->common), "--lora", request->lora ? "true" : "false",
                  "--short-context", request->short_context ? "true" : "false", "--freeze",
                  request->freeze ? request->freeze
                  : frozen        ? frozen
                                  : "none",
                  "--lora-modules", request->lora_modules ? request->lora_modules : "all", "keys",
                  finetune_given_keys(&run->config));
    FinetuneKeys keys;
    finetune_keys(&keys);
    RunIdentity identity = {"finetune",
                            flags,
                            &keys.table,
                            &run->config,
                            fingerprint_of(&inputs->splits.train),
                            fingerprint_of(&inputs->splits.valid),
                            fingerprint_of(&inputs->replay),
                            &run->tuned.fingerprint,
                            request->accept_changes ? CHANGES_ACCEPTED : CHANGES_OFFERED};
    return run_folder_claim(&run->folder, request->common.out, &identity, error);
}

static void describe_plan(const FinetuneRun *run)
{
    const ParameterList *list = &run->inputs.original.network->parameters;
    double total = 0;
    for (size_t i = 0; i < list->count; i++)
        total += (double)tensor_size(list->items[i].weight->values) / sizeof(float);
    NOTE(run->observer, "%.2f million parameters will learn, in a model of %.2f million",
         (double)run->tuned.trainer.count / 1e6, total / 1e6);
    double seconds = 60 * corpus_minutes(&run->inputs.splits.valid);
    if (seconds < FEW_SECONDS)
        NOTE(run->observer,
             "warning: %.0f s of validation speech can show only a large change; give --valid five "
             "minutes or more",
             seconds);
}

static bool prepare(FinetuneRun *run, const FinetuneRequest *asked, Error *error)
{
    FinetuneInputs *inputs = &run->inputs;
    const FinetuneRequest *request = run->request = &inputs->request;
    const Model *original = &inputs->original;
    if (!device_probe(asked->common.device, error) ||
        !finetune_inputs_open(inputs, asked, &run->config, run->observer, error))
        return false;
    double began = clock_seconds();
    if (!tuned_init(&run->tuned, original, &inputs->files, request, &run->config,
                    request_threads(&request->common), error) ||
        !example_init(&run->example, original, error) ||
        (!learns_windows(original) && !utterances_check_device(&run->tuned, error)))
        return false;
    double loading = clock_seconds() - began;
    run->utterances = (UtteranceLoss){&run->tuned, &run->example, .config = &run->config};
    describe_plan(run);
    bool unpadded = request->short_context || original->short_context;
    run->method =
        (Method){run->config.common.objective, unpadded ? PADDING_NONE : PADDING_SAMPLED, NULL};
    if (request->short_context) {
        const char *folder =
            inputs->files.adapter_folder ? inputs->files.adapter_folder : inputs->files.folder;
        if (!model_open(&run->target, folder, false, run->observer->progress, error)) return false;
        run->method.target = placement_make(
            &run->target_placement, run->tuned.trainer.context.device, run->target.network, error);
        if (!run->method.target) return false;
    }
    PackingSettings plain = run->config.packing;
    plain.speed = plain.silent = 0;
    plain.seed = 0;
    return packing_plan(&run->valid_packing, &inputs->valid, NULL, &plain, 0, error) &&
           (inputs->stored || plan_time(run, loading, error)) && open_folder(run, error);
}

bool finetune(const FinetuneConfig *config, const FinetuneRequest *request,
              const Observer *observer, Error *error)
{
    FinetuneRun run = {*config, .observer = observer};
    bool ok = prepare(&run, request, error);
    if (ok) {
        Measures measures = measures_for(&run.inputs);
        TrainTask task = finetune_task;
        task.measures = &measures;
        task.ranks_by_loss = 60 * corpus_minutes(&run.inputs.splits.valid) < FEW_SECONDS;
        run.config.common.loop.adam.token_brake = 1 - run.config.embedding_share;
        if (run.config.keep_worse) task.restore_original = NULL;
        ok = loop_run(&run.tuned.trainer, &task, &run, &run.config.common.loop, &run.folder,
                      observer, error);
    }
    utterances_forget(&run.utterances);
    wer_free(&run.original_errors);
    example_free(&run.example);
    wer_free(&run.errors);
    packing_free(&run.valid_packing);
    packing_free(&run.packing);
    run_folder_close(&run.folder);
    placement_free(&run.target_placement);
    model_close(&run.target);
    tuned_free(&run.tuned);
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
    bool ok = finetune_inputs_open(&run.inputs, request, &run.config, observer, error) &&
              (learns_windows(&run.inputs.original) ||
               FAIL(error, ASR_ERROR_USAGE,
                    "--show-example is for Whisper; this model learns each text as it stands")) &&
              finetune_inputs_plan(&run.inputs, &run.config, 0, &run.packing, error) &&
              example_init(&run.example, &run.inputs.original, error) &&
              example_set_text(&run.example, choose_example(&run.packing), error);
    if (ok) example_describe(&run.example, out);
    example_free(&run.example);
    packing_free(&run.packing);
    finetune_inputs_close(&run.inputs);
    return ok && buffer_check(out, error);
}
