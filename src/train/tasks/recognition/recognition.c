#include "train/tasks/recognition/recognition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comm/comm.h"
#include "frontend/features/log_mel.h"
#include "models/native/native.h"
#include "text/tokenizer/vocabulary.h"
#include "train/loop/host_copy.h"
#include "train/loop/identity.h"
#include "train/loop/loop.h"
#include "train/loop/sharing.h"
#include "train/tasks/decoding.h"
#include "train/tasks/recognition/warm_start.h"
#include "train/tasks/splits.h"
#include "train/tasks/wer_report.h"

typedef struct {
    TrainConfig config;
    const Observer *observer;
    Splits splits;
    Buffer vocabulary; /* the content of tokenizer.json */
    WarmStart warm_start;
    RunFolder folder;
    Tokenizer *tokenizer;
    Trainer trainer;
    Loader *train_loader, *valid_loader;
    Model model; /* around the network that is in training */
    Offline *recognizer;
    WerResult errors; /* of the latest validation */
} RecognitionRun;

/* ---- The task ---- */

static bool describe_model(void *user, const RunFolder *folder, Error *error)
{
    const RecognitionRun *run = user;
    return run_folder_write_keys(folder, &train_config_table, &run->config, error) &&
           native_config_write(&run->config.model, folder->path, error);
}

static bool start_share(Loader *loader, int epoch, int first_batch, int *batches, Error *error)
{
    int count = loader_batch_count(loader);
    if (first_batch <= count) first_batch = MIN(first_batch + comm_rank(), count);
    return loader_start_epoch(loader, epoch, first_batch, batches, error);
}

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    const RecognitionRun *run = user;
    return start_share(run->train_loader, epoch, first_batch, batches, error);
}

static bool train_batch(void *user, TrainStep step, Losses *losses, double *audio_seconds,
                        Error *error)
{
    RecognitionRun *run = user;
    const Examples *examples = loader_next(run->train_loader, error);
    if (!examples) return false;
    if (!examples->sources)
        *audio_seconds += (double)examples->frame_offsets[examples->count] / MEL_FRAMES_PER_SECOND;
    Objective objective = objective_at(run->config.objective, step.progress);
    if (step.last) sharing_expect_last_pass(&run->trainer);
    return objective_accumulate(&run->trainer, &objective, examples, step.key, losses, error);
}

static bool measure_losses(RecognitionRun *run, Losses *losses, Error *error)
{
    /* The same for every epoch, so that they can be compared. */
    Objective objective = objective_at(run->config.objective, 1);
    int batches = 0;
    bool ok = start_share(run->valid_loader, 0, 0, &batches, error);
    for (int i = comm_rank(); ok && i < batches; i += comm_size()) {
        if (*run->observer->interrupted) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        const Examples *examples = loader_next(run->valid_loader, error);
        ok = examples && objective_evaluate(&run->trainer, &objective, examples, losses, error);
    }
    return ok;
}

static bool validate(void *user, Validation *validation, Error *error)
{
    RecognitionRun *run = user;
    return measure_losses(run, &validation->losses, error) &&
           decode_validation(run->recognizer, &run->splits.valid.manifest, &run->errors, validation,
                             error);
}

static bool report(void *user, bool final, Buffer *html, Error *error)
{
    return wer_report(&((const RecognitionRun *)user)->errors, final, html, error);
}

static const TrainTask recognition_task = {
    .measures = &recognition_measures,
    .start_epoch = start_epoch,
    .train_batch = train_batch,
    .validate = validate,
    .describe_model = describe_model,
    .report = report,
};

/* ---- Setting up ---- */

static bool learn_vocabulary(RecognitionRun *run, Error *error)
{
    const Manifest *rows = &run->splits.train.manifest;
    const char **texts = allocate(rows->count, 2 * sizeof *texts, error);
    if (!texts) return false;
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) texts[count++] = rows->rows[i].text;
    for (size_t i = 0; i < rows->count && rows->rows[i].source; i++)
        texts[count++] = rows->rows[i].source;
    bool ok = vocabulary_learn_partly(texts, count, run->config.source_merges ? count : rows->count,
                                      run->config.vocabulary, &run->vocabulary, error);
    free(texts);
    return ok;
}

/* A run can resume without the model that it began from. */
static bool open_folder(RecognitionRun *run, const TrainRequest *request, Error *error)
{
    const char *language = run->config.model.language;
    json_t *flags =
        json_pack("{ss ss ss}", "--init", request->init ? "given" : "none", "--language",
                  language ? language : "none", "--task", request_task(request));
    RunIdentity identity = {"train",
                            flags,
                            &train_config_table,
                            &run->config,
                            run->splits.train.fingerprint,
                            run->splits.valid.fingerprint,
                            .origin =
                                run->warm_start.checkpoint ? &run->warm_start.fingerprint : NULL};
    if (!run_folder_claim(&run->folder, request->out, &identity, error)) return false;
    RunPath path = run_folder_file(&run->folder, RUN_TOKENIZER);
    bool begun = path_exists(run_folder_file(&run->folder, RUN_CHECKPOINT).text);
    bool written = !comm_leads() || (begun && path_exists(path.text)) ||
                   file_write(path.text, run->vocabulary.data, run->vocabulary.size, error);
    if (!comm_agree(written, error)) return false;
    run->tokenizer = tokenizer_load(path.text, error);
    return run->tokenizer;
}

static bool find_longest_text(const RecognitionRun *run, const Manifest *rows, int *longest,
                              Error *error)
{
    Buffer tokens = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < rows->count; i++) {
        buffer_truncate(&tokens, 0);
        ok = tokenizer_encode(run->tokenizer, rows->rows[i].text, &tokens, error);
        *longest = MAX(*longest, (int)(tokens.size / sizeof(int32_t)));
    }
    buffer_free(&tokens);
    return ok;
}

/* A one-pass decoder's row has the same margin as the window, and room for EOS. */
static bool suit_row(RecognitionRun *run, Error *error)
{
    TransformerConfig *network = &run->config.model.network;
    if (network->head != HEAD_ONE_PASS) return true;
    int longest = 0, most = MIN(network->decoder.positions, MAX_HYPOTHESIS_LENGTH);
    if (!find_longest_text(run, &run->splits.train.manifest, &longest, error) ||
        !find_longest_text(run, &run->splits.valid.manifest, &longest, error))
        return false;
    if (!network->row_length) network->row_length = MIN(longest * 5 / 4 + 1, most);
    run->config.loader.longest_tokens =
        MIN(run->config.loader.longest_tokens, network->row_length - 1);
    return longest < network->row_length ||
           FAIL(error, ASR_ERROR_USAGE,
                "row_length is %d, and a text has %d tokens and then EOS; raise it or the "
                "vocabulary, or shorten the texts",
                network->row_length, longest);
}

static bool create_parts(RecognitionRun *run, DeviceChoice device, Error *error)
{
    TrainConfig *config = &run->config;
    config->model.network.vocabulary = tokenizer_size(run->tokenizer);
    if (!suit_row(run, error) ||
        !trainer_declare(&run->trainer, &config->model.network, device, error) ||
        !trainer_allocate(&run->trainer, 0, (uint64_t)config->loop.seed, error)) {
        return false;
    }
    NOTE(run->observer, "the model has %.2f million parameters and %d tokens",
         (double)run->trainer.count / 1e6, config->model.network.vocabulary);
    config->loader.skipped_batches = comm_size() - 1;
    LoaderSettings plain = config->loader;
    plain.augment = false;
    run->train_loader = loader_create(&run->splits.train, run->tokenizer, &config->loader, error);
    if (!run->train_loader) return false;
    run->valid_loader = loader_create(&run->splits.valid, run->tokenizer, &plain, error);
    if (!run->valid_loader) return false;
    if (!native_borrow(&run->model, &config->model, &run->trainer.network, run->tokenizer, error))
        return false;
    run->recognizer = offline_create(&run->model, TASK_TRANSCRIBE, device, config->valid_beam,
                                     run->observer->interrupted, error);
    return run->recognizer;
}

/* A model loses its way in audio much longer than any that it has heard. */
static void suit_window(TrainConfig *config, const Corpus *train)
{
    double longest = 0;
    for (size_t i = 0; i < train->manifest.count; i++) longest = fmax(longest, train->seconds[i]);
    /* Learned positions beyond those would still be random. */
    double margin = config->model.network.encoder.position_kind == POSITIONS_LEARNED ? 1 : 1.25;
    if (config->window_seconds == 0 && config->model.network.source == SOURCE_AUDIO)
        config->model.longest_seconds = fmin(config->model.longest_seconds, ceil(margin * longest));
}

static bool prepare(RecognitionRun *run, const TrainRequest *request, Error *error)
{
    const Observer *observer = run->observer;
    int threads = request_threads(request);
    DeviceChoice device = request_device(request, "lower batch_seconds, and raise accumulate");
    if (!device_probe(device.kind, error)) return false;
    run->config.model.translates = request->task == TASK_TRANSLATE;
    CorpusRules rules = {run->config.loader.longest_seconds,
                         run->config.longest_text,
                         request->skip_bad_rows,
                         .threads = threads,
                         .translate = run->config.model.translates,
                         .from_text = run->config.model.network.source == SOURCE_TEXT};
    if (!splits_open(&run->splits, request->train, request->valid, rules, observer, error))
        return false;
    suit_window(&run->config, &run->splits.train);
    const char *language = request->language ? request->language : splits_language(&run->splits);
    if (language) run->config.model.language = text_format(error, "%s", language);
    if (language && !run->config.model.language) return false;

    RunPath checkpoint = run_folder_file(&(RunFolder){.path = request->out}, RUN_CHECKPOINT);
    bool warm = request->init && !path_exists(checkpoint.text);
    if (request->init &&
        !warm_start_open(&run->warm_start, request->init, &run->config.model.network,
                         observer->progress, error) &&
        (warm || error->status == ASR_ERROR_CANCELLED))
        return false;
    return train_config_check_model(&run->config, error) && learn_vocabulary(run, error) &&
           open_folder(run, request, error) && create_parts(run, device, error) &&
           (!warm || ON_HOST(&run->trainer, HOST_WRITE,
                             warm_start_apply(&run->warm_start, &run->trainer, &run->vocabulary,
                                              observer, error),
                             error));
}

bool train_recognizer(const TrainConfig *config, const TrainRequest *request,
                      const Observer *observer, Error *error)
{
    RecognitionRun run = {.config = *config, .observer = observer};

    bool ok = prepare(&run, request, error);
    warm_start_close(&run.warm_start);
    Measures measures = *recognition_task.measures;
    TrainTask task = recognition_task;
    task.measures = &measures;
    wer_name_figure(&run.splits.valid.manifest, &measures.figure);
    ok = ok && loop_run(&run.trainer, &task, &run, &run.config.loop, &run.folder, observer, error);
    wer_free(&run.errors);
    offline_free(run.recognizer);
    model_close(&run.model);
    loader_free(run.valid_loader);
    loader_free(run.train_loader);
    trainer_free(&run.trainer);
    tokenizer_free(run.tokenizer);
    run_folder_close(&run.folder);
    buffer_free(&run.vocabulary);
    splits_free(&run.splits);
    free(run.config.model.language);
    return ok;
}
