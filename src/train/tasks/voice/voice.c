#include "train/tasks/voice/voice.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text/utf8.h"
#include "comm/comm.h"
#include "text/languages.h"
#include "text/spoken/english/english.h"
#include "text/spoken/spoken_form.h"
#include "train/loop/identity.h"
#include "train/loop/loop.h"
#include "train/tasks/splits.h"
#include "train/tasks/voice/samples.h"

#define ENGLISH_LEXICON "/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict"
#define DECIBELS_A_UNIT (BAND_UNIT * 20 / M_LN10)

enum { REPORTED_SAMPLES = 2, MOST_CHARACTERS_A_SECOND = 60 };

typedef struct {
    VoiceTraining config;
    const Observer *observer;
    Splits splits;
    Lexicon lexicon;
    Buffer lexicon_file;
    VoiceExamples train, valid;
    Interner named;
    VoiceConfig model;
    VoiceNetwork network;
    RunFolder folder;
    Trainer trainer;
    size_t *order; /* of this epoch's examples */
    int batches;
    BatchStore store;
} VoiceRun;

/* ---- The task ---- */

static bool describe_model(void *user, const RunFolder *folder, Error *error)
{
    const VoiceRun *run = user;
    /* Its user may have added words since. */
    RunPath lexicon = run_folder_file(folder, VOICE_LEXICON);
    bool kept =
        path_exists(lexicon.text) && path_exists(run_folder_file(folder, RUN_CHECKPOINT).text);
    return run_folder_write_keys(folder, &voice_training_table, &run->config, error) &&
           (!run->model.has_lexicon || kept ||
            file_write(lexicon.text, run->lexicon_file.data, run->lexicon_file.size, error)) &&
           voice_config_write(&run->model, folder->path, error);
}

static bool start_epoch(void *user, int epoch, int first_batch, int *batches, Error *error)
{
    (void)first_batch, (void)error;
    VoiceRun *run = user;
    random_permutation(random_mix(~(uint64_t)run->config.loop.seed, (uint64_t)epoch), run->order,
                       run->train.count);
    *batches = run->batches;
    return true;
}

static bool train_batch(void *user, TrainStep step, Losses *losses, double *seconds, Error *error)
{
    VoiceRun *run = user;
    size_t first = run->train.count * step.batch / run->batches;
    size_t end = run->train.count * (step.batch + 1) / run->batches;
    Pronunciation how = {&run->model, &run->lexicon, .letter_share = run->config.letter_share,
                         .key = ~step.key};
    if (!batch_store_fill(&run->store, &run->train, run->order + first, end - first, how, error))
        return false;
    const VoiceBatch *batch = &run->store.batch;
    *seconds += batch->spans.offsets[batch->spans.count] / SPECTRUM_FRAMES_PER_SECOND;
    Context *context = &run->trainer.context;
    context->recording = true;
    context->coarse = true; /* a third faster, to the same loss */
    context->random_key = step.key;
    voice_objective(context, &run->network, &run->config.objective, batch, run->trainer.updates,
                    losses, NULL);
    context_backward(context);
    return trainer_end_pass(context, error);
}

static void show_warning(void *user, const char *line)
{
    const VoiceRun *run = user;
    NOTE(run->observer, "in validation: %s", line);
}

static bool evaluate(VoiceRun *run, size_t example, Losses *losses, Buffer *alignment, Error *error)
{
    Pronunciation how = {&run->model, &run->lexicon, .named = &run->named,
                         .reporter = {.notify = show_warning, .user = run}};
    if (!batch_store_fill(&run->store, &run->valid, &example, 1, how, error)) return false;
    Context *context = &run->trainer.context;
    context->recording = false;
    context->random_key = example;
    voice_objective(context, &run->network, &run->config.objective, &run->store.batch,
                    run->trainer.updates, losses, alignment);
    return trainer_end_pass(context, error);
}

/* It is quick enough for every rank to do all of it. */
static bool validate(void *user, Validation *validation, Error *error)
{
    VoiceRun *run = user;
    Losses losses = {0};
    for (size_t i = 0; i < run->valid.count; i++) {
        if (*run->observer->interrupted) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        if (!evaluate(run, i, &losses, NULL, error)) return false;
    }
    if (comm_leads()) validation->losses = losses;
    validation->figure =
        DECIBELS_A_UNIT * losses.parts[VOICE_LOSS_SPECTRUM] / (double)losses.targets;
    validation->samples = run->valid.count;
    return true;
}

static bool report(void *user, bool final, Buffer *html, Error *error)
{
    (void) final;
    VoiceRun *run = user;
    size_t count = MIN(run->valid.count, REPORTED_SAMPLES);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        size_t example = i * run->valid.count / count;
        Buffer alignment = {0};
        ok = evaluate(run, example, &(Losses){0}, &alignment, error) &&
             buffer_check(&alignment, error) &&
             sample_report(&run->trainer.context, &run->network, &run->valid.items[example],
                           run->store.batch.texts, &alignment, html, error);
        buffer_free(&alignment);
    }
    return ok;
}

#define SPECTRUM_ERROR                                                                             \
    {                                                                                              \
        "spectrum_error", "spectrum error", " dB", "Error of the spectra (dB)", true, NULL         \
    }

static const Measures measures[] = {
    [DESIGN_PARALLEL] = {SPECTRUM_ERROR,
                         {{"spectrum", "spectrum"},
                          {"alignment", "alignment"},
                          {"prosody", "prosody"}},
                         .speed_unit = "x real time"},
    [DESIGN_AUTOREGRESSIVE] = {SPECTRUM_ERROR,
                               {{"spectrum", "spectrum"}, {"guide", "guide"}, {"stop", "stop"}},
                               .speed_unit = "x real time"},
};

/* ---- Setting up ---- */

static bool check_request(const TrainRequest *request, Error *error)
{
    const char *idle = request->init ? "--init" : request->task ? "--task" : NULL;
    if (idle) return FAIL(error, ASR_ERROR_USAGE, "%s is not for a voice; leave it out", idle);
    return request->device == DEVICE_CPU ||
           FAIL(error, ASR_ERROR_USAGE, "--device: a voice trains only on the CPU; leave it out");
}

static bool looks_english(const Manifest *rows, bool *english, Error *error)
{
    Buffer all = {0};
    for (size_t i = 0; i < rows->count; i++) buffer_printf(&all, "%s ", rows->rows[i].text);
    *english = english_is_likely(buffer_text(&all));
    bool ok = buffer_check(&all, error);
    buffer_free(&all);
    return ok;
}

/* A language that has no name here can still be trained, with its numbers written out. */
static bool choose_language(VoiceRun *run, const char *given, Error *error)
{
    const char *code = given ? given : splits_language(&run->splits);
    bool english = false;
    if (!code && !looks_english(&run->splits.train.manifest, &english, error)) return false;
    if (english) NOTE(run->observer, "the texts look English; if they are not, give --language");
    const Language *known = code ? language_find(code, &(Error){0}) : NULL;
    if (code && !known)
        NOTE(run->observer, "warning: numbers are not spoken in the language '%s'", code);
    snprintf(run->model.language, sizeof run->model.language, "%s",
             known     ? known->code
             : english ? "en"
                       : "");
    return true;
}

static bool read_lexicon(VoiceRun *run, const char *path, Error *error)
{
    if (!path && strcmp(run->model.language, "en") == 0) {
        if (path_exists(ENGLISH_LEXICON)) {
            path = ENGLISH_LEXICON;
        } else {
            NOTE(run->observer, "warning: English is spoken more clearly with a lexicon; install "
                                "Debian's pocketsphinx-en-us, or give CMUdict with --lexicon");
        }
    }
    run->model.has_lexicon = path && strcmp(path, "none") != 0;
    if (!run->model.has_lexicon) return true;
    if (!lexicon_read(&run->lexicon, path, error)) return false;
    lexicon_write(&run->lexicon, &run->lexicon_file);
    double words = 0, listed = 0, unsplit = 0;
    for (size_t i = 0; i < run->train.count; i++) {
        for (const char *at = run->train.items[i].form; *at;) {
            size_t size = spoken_word_size(at);
            words += size > 0;
            const char *phonemes = size ? lexicon_find(&run->lexicon, at, size) : NULL;
            listed += phonemes != NULL;
            unsplit += phonemes && !strchr(phonemes, ' ');
            at += size ? size : utf8_next(at, strnlen(at, 4), &(int32_t){0});
        }
    }
    if (listed > 0)
        NOTE(run->observer, "%s has %.1f%% of the texts' words", path, 100 * listed / words);
    if (unsplit > listed / 2)
        NOTE(run->observer,
             "warning: %s: most words have one phoneme, so each is learned whole; put spaces "
             "between phonemes",
             path);
    return (listed > 0 ||
            FAIL(error, ASR_ERROR_FORMAT,
                 "%s: has none of the texts' words; give another --lexicon, or none", path)) &&
           buffer_check(&run->lexicon_file, error);
}

static void warn_of_speakers(const VoiceRun *run)
{
    const Manifest *rows = &run->splits.train.manifest;
    for (size_t i = 1; i < rows->count; i++) {
        const char *first = rows->rows[0].speaker, *other = rows->rows[i].speaker;
        if (!first || !other || strcmp(first, other) == 0) continue;
        NOTE(run->observer,
             "warning: the rows have several speakers, such as %s and %s, and the "
             "voice will be a blur of them",
             first, other);
        return;
    }
}

static bool read_data(VoiceRun *run, const TrainRequest *request, const char *lexicon, Error *error)
{
    int threads = request_threads(request);
    CorpusRules rules = {run->config.longest_seconds,
                         (int)(run->config.longest_seconds * MOST_CHARACTERS_A_SECOND),
                         request->skip_bad_rows, .threads = threads};
    if (!splits_open(&run->splits, request->train, request->valid, rules, run->observer, error) ||
        !choose_language(run, request->language, error))
        return false;
    warn_of_speakers(run);
    NumberSpeller speller = {0};
    memcpy(speller.language, run->model.language, sizeof speller.language);
    size_t bad = 0;
    bool ok =
        examples_read_texts(&run->train, &run->splits.train, &speller, error) &&
        examples_read_texts(&run->valid, &run->splits.valid, &speller, error) &&
        read_lexicon(run, lexicon, error) &&
        examples_read_audio(&run->train, &run->lexicon, threads, run->observer, &bad, error) &&
        examples_read_audio(&run->valid, &run->lexicon, threads, run->observer, &bad, error);
    numbers_free(&speller);
    if (ok && bad && !request->skip_bad_rows) {
        return FAIL(error, ASR_ERROR_FORMAT, "%zu bad row%s; correct, remove or skip %s", bad,
                    bad == 1 ? "" : "s", bad == 1 ? "it" : "them");
    }
    return ok && ((run->train.count && run->valid.count) ||
                  FAIL(error, ASR_ERROR_FORMAT, "no usable rows are left to %s on",
                       run->train.count ? "validate" : "train"));
}

static bool open_folder(VoiceRun *run, const char *path, Error *error)
{
    char lexicon[32] = "none";
    if (run->model.has_lexicon) {
        snprintf(lexicon, sizeof lexicon, "%016" PRIx64,
                 random_mix_bytes(0, run->lexicon_file.data, run->lexicon_file.size));
    }
    json_t *flags = json_pack("{ss ss}", "--lexicon", lexicon, "--language",
                              *run->model.language ? run->model.language : "none");
    RunIdentity identity = {"train voice",
                            flags,
                            &voice_training_table,
                            &run->config,
                            run->splits.train.fingerprint,
                            .valid = run->splits.valid.fingerprint};
    return run_folder_claim(&run->folder, path, &identity, error);
}

static bool create_parts(VoiceRun *run, DeviceChoice device, Error *error)
{
    double seconds = 0;
    for (size_t i = 0; i < run->train.count; i++)
        seconds += example_frames(&run->train.items[i]) / SPECTRUM_FRAMES_PER_SECOND;
    run->batches = (int)fmin(ceil(seconds / run->config.batch_seconds), (double)run->train.count);
    run->order = allocate(run->train.count, sizeof *run->order, error);
    run->model.shape = run->config.shape;
    run->model.tracks_place = run->model.shape.design == DESIGN_AUTOREGRESSIVE &&
                              run->config.objective.guide == VOICE_GUIDE_PATH;
    if (!run->order ||
        !examples_describe(&run->train, &run->lexicon, &run->model, &run->config.objective,
                           error) ||
        !voice_network_declare(&run->network, &run->model, error) ||
        !trainer_open(&run->trainer, &run->network.parameters, device, error) ||
        !trainer_allocate(&run->trainer, 0, (uint64_t)run->config.loop.seed, error))
        return false;
    NOTE(run->observer,
         "the voice has %.2f million parameters and %d tokens, and a pitch near %.0f Hz",
         (double)run->trainer.count / 1e6, run->model.symbols.count, expf(run->model.pitch_mean));
    return true;
}

bool train_voice(const VoiceTraining *config, const TrainRequest *request, const char *lexicon,
                 const Observer *observer, Error *error)
{
    VoiceRun run = {.config = *config, .observer = observer};
    TrainTask task = {&measures[config->shape.design],  start_epoch,     train_batch, validate,
                      .describe_model = describe_model, .report = report};
    bool ok = check_request(request, error) && read_data(&run, request, lexicon, error) &&
              open_folder(&run, request->out, error) &&
              create_parts(&run, request_device(request, NULL), error) &&
              loop_run(&run.trainer, &task, &run, &run.config.loop, &run.folder, observer, error);
    batch_store_free(&run.store);
    free(run.order);
    trainer_free(&run.trainer);
    run_folder_close(&run.folder);
    voice_network_free(&run.network);
    voice_config_free(&run.model);
    interner_free(&run.named);
    examples_free(&run.valid);
    examples_free(&run.train);
    buffer_free(&run.lexicon_file);
    lexicon_free(&run.lexicon);
    splits_free(&run.splits);
    return ok;
}
